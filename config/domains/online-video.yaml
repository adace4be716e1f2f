# Films, news, games and amateur video, with the categories of XD-Violence.
footage: movie or online video footage
categories:
  - Abuse
  - Car Accident
  - Explosion
  - Fighting
  - Riot
  - Shooting
subjects:
  Car Accident: a vehicle
  Explosion: a blast, a fireball or the object that explodes
  Riot: a crowd, or the police who face it
examples: # a guide to style only
  anomaly:
    - A soldier fires a rifle from behind a ruined wall.
    - A crowd hurls bottles at a row of police shields.
    - A sports car rolls over on a mountain road.
  normal:
    - A fishing village rests beside a flat grey sea.
    - A presenter talks to the camera in a bright studio.
    - Two friends share a pot of tea on a balcony.
