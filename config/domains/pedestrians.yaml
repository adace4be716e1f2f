# Fixed cameras over walkways and squares. Model-written from the anomalies that the authors of
# UCSD Ped2 (bikers, skaters, carts), CUHK Avenue (running, throwing) and ShanghaiTech (chasing,
# brawling) name. Loitering and walking the wrong way are left out: one frame cannot show them.
footage: fixed-camera footage of pedestrian areas
categories:
  - Cycling
  - Fighting
  - Running
  - Skateboarding
  - Throwing
  - Vehicle
subjects:
  Running: a person who runs, or who chases another
  Throwing: a person who throws an object, or the object in the air
  Vehicle: a cart, car or motorcycle on a path for pedestrians
examples: # a guide to style only
  anomaly:
    - A cyclist swerves around a family on a promenade.
    - A boy flings his schoolbag over a railing.
    - A truck noses into a square full of shoppers.
  normal:
    - A gravel path lies empty after the rain.
    - Two neighbours walk slowly through a park.
    - A student waits outside a bookshop.
