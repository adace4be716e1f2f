# Fixed cameras in streets, shops and homes, with the categories of UCF-Crime.
footage: surveillance footage
categories:
  - Abuse
  - Arrest
  - Arson
  - Assault
  - Burglary
  - Explosion
  - Fighting
  - Road Accident
  - Robbery
  - Shooting
  - Shoplifting
  - Stealing
  - Vandalism
subjects:
  Arrest: a police officer
  Explosion: a blast, a fireball or the object that explodes
  Road Accident: a vehicle
  Shoplifting: a customer in a shop
examples: # a guide to style only
  anomaly:
    - A masked man forces a shop door with a metal bar.
    - Two men wrestle on the floor of a crowded bar.
    - A van smashes into the side of a turning car.
  normal:
    - An empty forecourt lies under an overcast sky.
    - A woman waits at a bus stop with her groceries.
    - Two colleagues chat beside the office lift.
