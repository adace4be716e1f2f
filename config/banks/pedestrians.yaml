# Written by a language model from the domain alone, without seeing any video or score.
footage: fixed-camera footage of pedestrian areas
calm_anchors:
  - An empty walkway between lawns in daylight.
  - A paved campus square with nobody in it.
  - A quiet building entrance behind a row of pillars.
  - A deserted tree-lined path seen from above.
provenance:
  source: model-written
  normality_aware: true
  refined: false
categories:
  Cycling:
    confusing_actions: [wheeling a suitcase, pushing a stroller, crouching, tying a shoelace, carrying a ladder, pushing a trolley]
    anomaly:
      - A cyclist rides along a footpath between groups of pedestrians.
      - A student pedals a bicycle across a busy campus square.
      - Seen from above, a bike overtakes people on a narrow walkway.
      - A man on a mountain bike weaves through the crowd.
      - A woman cycles past the entrance of a lecture hall.
      - Two cyclists ride side by side down a pedestrian path.
      - A small distant figure on a bicycle crosses the plaza.
      - Walkers step aside as a bicycle cuts between them.
      - A courier stands on his pedals in a pedestrian zone.
      - In grainy monochrome, a cyclist glides past people on foot.
      - A rider swings onto his bicycle in the middle of the pavement.
      - A bicycle with a front basket rolls towards the camera.
      - A teenager cycles one-handed along the edge of a lawn.
      - A cyclist with a backpack rides against the flow of walkers.
      - From the side, two spoked wheels pass a row of pedestrians.
      - A man wheels his bicycle through a crowded concourse.
      - A cyclist brakes sharply behind a strolling couple.
      - A passenger perches on the rack of a moving bicycle.
      - A helmeted rider pedals away down a shaded footway.
      - A bike leans into a turn at a junction of footpaths.
    normal:
      - An empty footpath borders a mown lawn in the morning.
      - A paved square lies quiet between two faculty buildings.
      - Tree shadows rest on a deserted campus walkway.
      - Vacant benches line a path beside a low hedge.
      - Students walk along the footpath at an easy pace.
      - Seen from above, pedestrians stroll evenly spaced along a walkway.
      - A woman walks to the library with books under her arm.
      - Two classmates chat as they cross the square on foot.
      - In grainy monochrome, a few people amble past a lawn.
      - A lecturer strolls towards his office with a coffee.
      - A small distant figure walks across the plaza.
      - A man with a backpack follows the path on foot.
      - Three friends wander side by side beneath the trees.
      - A crowd of walkers moves slowly between classes.
      - A girl reads her phone while walking along the pavement.
      - An elderly couple takes a gentle walk through the campus.
      - From the side, upright pedestrians pass one another calmly.
      - A visitor pauses to read a campus map.
      - A woman with an umbrella walks towards the camera.
      - People leave a lecture hall in twos and threes.
  Fighting:
    confusing_actions: [hugging, shaking hands, dancing, patting a shoulder, gesturing, linking arms, stretching]
    anomaly:
      - Two students trade punches in the middle of a campus square.
      - A man shoves another backwards across the footpath.
      - Seen from above, two figures grapple on the pavement.
      - A youth kicks out at a passer-by near the steps.
      - Several men brawl while pedestrians back away.
      - One man seizes another by the collar and shakes him.
      - Two people wrestle each other to the ground beside a lawn.
      - An attacker swings his fist at a man on the walkway.
      - Distant figures scuffle at the far end of the plaza.
      - A woman strikes a man with her bag outside a building.
      - Two rivals square up with raised fists on a path.
      - A student holds another in a headlock.
      - A man staggers and falls after a hard push.
      - Bystanders try to pull two fighting youths apart.
      - Two people tug violently at one backpack.
      - A man pins his opponent against a wall.
      - In low resolution, two bodies collide with flailing arms.
      - Three youths surround a man and hit him.
      - A fallen man shields his head as another stands over him.
      - Two men lunge at each other beneath the trees.
    normal:
      - A courtyard stands empty under an even grey sky.
      - Broad stone steps rise to a closed glass entrance.
      - A still pond lies beside a vacant footpath.
      - Lamp posts line an unoccupied avenue of trees.
      - A lone student crosses the square with her hands in her pockets.
      - Pedestrians pass each other with plenty of room.
      - Two colleagues walk quietly a pace apart.
      - A man sits on a bench with a newspaper.
      - Seen from above, scattered people stroll over the paving.
      - Students form an orderly queue at a kiosk.
      - A woman sips tea on her way to the office.
      - A professor ambles along the path in thought.
      - Two friends study a notice board together.
      - A girl listens to music as she walks home.
      - Distant figures drift slowly across the plaza.
      - A visitor admires the flower beds beside the walkway.
      - A class files calmly out of a building.
      - A young man waits by the entrance with a folder.
      - Three students eat sandwiches on the steps.
      - A couple wanders beneath the trees in the afternoon.
  Running:
    confusing_actions: [jogging, hurrying, striding, skipping, climbing stairs, hopping, marching]
    anomaly:
      - A man sprints across a square full of walking people.
      - One student chases another along the footpath.
      - Seen from above, a runner darts between pedestrians.
      - A woman runs past the station entrance with her hair flying.
      - A blurred figure dashes across the foreground.
      - Two youths race each other down a campus walkway.
      - A man flees over the plaza with a pursuer close behind.
      - A runner is caught mid-stride with both feet off the ground.
      - A child tears across the concourse ahead of the crowd.
      - A student bolts from a doorway with his backpack bouncing.
      - A distant figure runs along the edge of the lawn.
      - Pedestrians turn their heads as someone sprints by.
      - A man charges towards the camera with pumping arms.
      - Several people scatter at a run across the paving.
      - From the side, a runner leans forward past upright walkers.
      - A youth leaps over a low barrier and runs on.
      - A pursuer reaches out for the person fleeing ahead.
      - A man breaks into a run in the middle of the path.
      - Two figures chase each other in circles around the square.
      - A woman rushes against the flow of the crowd.
    normal:
      - A covered concourse stands vacant between its pillars.
      - Sunlight lies across the bare tiles of a plaza.
      - A straight path leads through silent, empty gardens.
      - A station forecourt is deserted in the early light.
      - Commuters walk slowly past the pillars of the entrance.
      - A man saunters across the square with his arms at his sides.
      - Seen from above, everyone moves at the same gentle pace.
      - A woman stands still and checks her messages.
      - Two students dawdle along the path in conversation.
      - An old man takes short, careful steps over the paving.
      - A family ambles towards the campus gate.
      - A girl rests on a bench beside the walkway.
      - From the side, people stroll past with level shoulders.
      - A teacher walks unhurriedly with a stack of papers.
      - A distant pedestrian follows the edge of the lawn.
      - Visitors wander through the concourse and look around.
      - A young man carries his lunch carefully across the courtyard.
      - A couple waits quietly near the station doors.
      - A steady stream of walkers passes the camera.
      - A student browses posters on the way to class.
  Skateboarding:
    confusing_actions: [balancing, sliding, carrying a board, dragging luggage, shuffling, standing sideways]
    anomaly:
      - A skateboarder rolls along a walkway among pedestrians.
      - A student pushes off on a skateboard across the square.
      - Seen from above, a skater glides past people on foot.
      - A youth stands sideways on a moving board with bent knees.
      - A longboarder carves between walkers on the footpath.
      - In grainy monochrome, a figure coasts by without moving his legs.
      - A skater flips his board on the campus paving.
      - A girl on roller skates sweeps across the plaza.
      - Two skateboarders follow each other down a pedestrian path.
      - A man rides a kick scooter through the crowd.
      - A distant skater overtakes a group of students.
      - A skateboarder spreads his arms as he rounds a corner.
      - Pedestrians make way for a teenager on a skateboard.
      - A skater with a backpack rolls towards the camera.
      - From the side, a board with small wheels carries a man along.
      - An inline skater swings his legs wide on the pavement.
      - A youth jumps his skateboard off a low step.
      - A skater crouches low while coasting beside the lawn.
      - A student drops his skateboard onto the path and steps on.
      - A skateboarder drags one foot to slow down behind walkers.
    normal:
      - A smooth concrete path lies empty beside the grass.
      - A shallow ramp and its handrail stand unused at noon.
      - Planters frame a quiet, level courtyard.
      - A bare walkway stretches past a row of shrubs.
      - A student walks along the concrete path, step by step.
      - Seen from above, people on foot keep to the walkway.
      - Two young men stroll to class in hooded tops.
      - A woman in flat shoes crosses the courtyard.
      - In grainy monochrome, walkers pass a line of bushes.
      - A teenager sits on a low wall with a notebook.
      - A group of friends ambles towards the cafeteria.
      - A man walks down the ramp with a shoulder bag.
      - A distant pair of pedestrians nears the corner.
      - A girl carries a water bottle along the footpath.
      - From the side, a man takes ordinary steps over the pavement.
      - A researcher walks between buildings with her laptop.
      - Students pause in the shade to talk.
      - A visitor follows the signs to the reception on foot.
      - A boy in a cap wanders beside the grass.
      - Several people walk away from the camera together.
  Throwing:
    confusing_actions: [waving, pointing, lifting a bag, raising an arm, picking up litter, swinging a jacket, taking a selfie]
    anomaly:
      - A man hurls his backpack high into the air.
      - A student flings a stack of papers across the concourse.
      - A bag flies above the heads of passing pedestrians.
      - Loose sheets flutter down around a man with raised arms.
      - A youth winds up to throw an object across the square.
      - Seen from above, someone tosses a bundle over the walkway.
      - A man looks up at the rucksack he has just thrown.
      - A woman throws her handbag onto the pavement.
      - Two students lob a bag back and forth across the path.
      - A bottle arcs through the air from a pedestrian's hand.
      - A man scatters documents over the ground near the entrance.
      - Close to the camera, a person launches a bag with both hands.
      - A thrown backpack lands in front of startled walkers.
      - A distant figure pitches something across the lawn.
      - A youth swings a satchel around and lets it fly.
      - A man stoops among the papers he has thrown everywhere.
      - A student tosses his jacket far above his head.
      - An object tumbles in mid-air over the plaza.
      - A man lunges to catch the bag he threw upwards.
      - Someone slings a box along the footpath.
    normal:
      - A tidy entrance hall opens onto a clean, empty pavement.
      - A strip of grass lies undisturbed in front of a colonnade.
      - A swept plaza rests beneath a clear sky.
      - Closed doors face a spotless and vacant forecourt.
      - A student walks by with his backpack on both shoulders.
      - A woman holds her folder close as she crosses the concourse.
      - Passengers stroll out of the station with their arms lowered.
      - A man reads a leaflet beside a pillar.
      - Seen from above, people walk over clean paving.
      - A girl sits with her satchel resting on her knees.
      - Two colleagues walk past with briefcases at their sides.
      - A pedestrian keeps his hands in his coat pockets.
      - A shopper ambles home with her groceries.
      - A young man waits calmly at the edge of the grass.
      - Students pass the colonnade on their way to lunch.
      - A distant walker crosses the forecourt alone.
      - A teacher and a pupil talk softly near the entrance.
      - A woman studies the timetable on the wall.
      - People enter the building one after another.
      - An elderly man strolls along with folded hands.
  Vehicle:
    confusing_actions: [pushing a pram, pulling a trolley, carrying a box, mowing, wheeling a bin, unloading]
    anomaly:
      - A small cart drives along a walkway among pedestrians.
      - A van creeps through a crowded campus square.
      - Seen from above, a car occupies the width of a footpath.
      - A golf buggy passes students on a pedestrian path.
      - A motorcycle rides across the plaza between walkers.
      - In grainy monochrome, a utility truck moves past a lawn.
      - Pedestrians step onto the grass to avoid a service vehicle.
      - A moped cuts through a group of people on the pavement.
      - A delivery tricycle motors down a campus footway.
      - A car turns into a pedestrian zone.
      - From the side, a boxy electric cart overtakes people on foot.
      - A pickup reverses along the path outside a lecture hall.
      - A distant vehicle crosses the far end of the square.
      - A maintenance buggy with a flat bed approaches the camera.
      - A motor scooter with two riders passes beneath the trees.
      - The front of a van enters a walkway full of students.
      - A saloon car rolls slowly behind a line of walkers.
      - A lorry blocks the footpath as people squeeze around it.
      - A patrol cart drives away down the middle of the promenade.
      - A minibus moves over paving meant for pedestrians.
    normal:
      - A wide promenade lies clear from end to end.
      - Bollards mark the edge of a silent pedestrian precinct.
      - An open lawn meets an empty brick footway.
      - A footbridge spans a calm canal with nobody on it.
      - People on foot have the whole promenade to themselves.
      - Seen from above, small groups walk along an open path.
      - A student strolls down the middle of the footway.
      - Two women chat on their walk through the precinct.
      - In grainy monochrome, pedestrians pass a stretch of grass.
      - A man walks over the footbridge with a satchel.
      - Classmates spread across the path as they wander to lunch.
      - A distant handful of walkers dots the square.
      - A lecturer greets a student between the buildings.
      - From the side, a thin line of people moves along the walkway.
      - A girl walks beneath the trees with her headphones on.
      - Visitors stroll around the edge of the lawn.
      - A young couple ambles beside the canal.
      - A dense crowd walks peacefully towards the main gate.
      - A woman pauses on the bricks to look at the view.
      - A lone man walks home along the lamplit path.
