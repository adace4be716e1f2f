# Written by a language model from the domain alone, without seeing any video or score.
footage: movie or online video footage
calm_anchors:
  - A wide shot of a town at sunrise.
  - A softly lit room with nobody in it.
  - Open countryside under slow clouds.
  - An empty studio set with even lighting.
provenance:
  source: model-written
  normality_aware: true
  refined: false
categories:
  Abuse:
    confusing_actions: [embracing, tickling, massaging, scolding, crying, examining a patient, pillow fighting]
    anomaly:
      - A husband slaps his wife across the face in their kitchen.
      - A captor whips a prisoner chained to a post.
      - An interrogator punches a man tied to a chair.
      - In close-up, a terrified woman is gripped by the throat.
      - A drunken father raises his belt over a cowering boy.
      - Bullies kick a classmate huddled against the lockers.
      - A guard forces a captive's head into a tub of water.
      - A man drags a screaming woman across the floor by her hair.
      - Hidden camera footage shows a carer hitting an old man.
      - A gagged hostage recoils as a kidnapper strikes her.
      - An overseer canes a labourer who has fallen in the dirt.
      - From a low angle, a tormentor looms with his fist drawn back.
      - A matron shoves a weeping girl into a dark cupboard.
      - Soldiers beat a kneeling, blindfolded villager.
      - A gangster grinds his boot onto a pleading man's hand.
      - A bruised woman shrinks into a corner as her partner advances.
      - A phone video shows a man thrashing a tethered horse.
      - A mistress hurls a plate at her trembling servant.
      - Shadows on a cellar wall show one figure flogging another.
      - A battered prisoner hangs by his wrists while jailers taunt him.
    normal:
      - Morning light falls across an unoccupied farmhouse kitchen.
      - A village of tiled roofs lies in a misty valley.
      - A meadow of wildflowers stretches to the horizon.
      - Two vacant armchairs stand on a talk show set.
      - A family passes dishes around the dinner table.
      - In close-up, a woman smiles over a handwritten letter.
      - A grandfather tells a story beside a bookcase.
      - A vlogger shows her houseplants to the camera.
      - Pupils copy a lesson from the blackboard.
      - A couple talks softly on a porch swing.
      - A cooking host measures flour into a bowl.
      - A farmer leans on a gate, watching his sheep.
      - A lady in period costume embroiders by the window.
      - An author answers questions in a relaxed interview.
      - A boy builds a tower from wooden blocks.
      - Two sisters look through a photo album.
      - A butler pours tea in a drawing room.
      - A potter shapes a vase at her wheel.
      - In a wide shot, friends picnic beside a lake.
      - An office worker ponders a spreadsheet over coffee.
  Car Accident:
    confusing_actions: [racing, drifting, hard braking, overtaking, off-roading, towing, swerving]
    anomaly:
      - A car somersaults down the highway, shedding glass and metal.
      - Dashcam footage shows a truck smashing into the vehicle ahead.
      - Two cars collide head-on on a country road.
      - A police cruiser rams a getaway car into a wall.
      - From inside, a windscreen shatters as the airbag bursts open.
      - A racing car hits the barrier and breaks apart.
      - A sedan crashes through a guardrail and plunges off a cliff.
      - A motorcyclist is thrown over the bonnet of a taxi.
      - A bus topples over and skids along the street.
      - An aerial shot shows a pile-up spreading across an icy motorway.
      - A van ploughs through market stalls as people leap aside.
      - In slow motion, a car's side crumples under an impact.
      - A freight train smashes a pickup off the tracks.
      - A rally car tumbles into a ditch in a spray of mud.
      - A pedestrian is struck by a speeding car at night.
      - A jeep bursts through a shop window.
      - A driver is flung sideways as a lorry hits his door.
      - A tanker jackknifes and crushes the cars beside it.
      - A wreck lies on its roof, smoking, with wheels still spinning.
      - A dazed passenger crawls out of a mangled vehicle.
    normal:
      - A deserted road winds through green hills at daybreak.
      - A harbour town sleeps beneath a pink sky.
      - A polished vintage coupe stands alone in a showroom.
      - Wheat fields lie still on both sides of a lane.
      - A chauffeur waits beside a limousine outside a hotel.
      - Two friends study a map at a scenic lookout.
      - A reviewer describes the dashboard of a parked hatchback.
      - A woman gazes dreamily from the window of a tram.
      - A family packs a camper van for the holidays.
      - An old man waxes his convertible in the driveway.
      - Travellers eat pancakes in a roadside diner.
      - A couple chats in the front seats, parked by the sea.
      - A travel host strolls down a cobbled street.
      - Children wait for the school bus with their lunchboxes.
      - In close-up, a driver hums along to the radio.
      - A mechanic sorts spanners on a tidy workbench.
      - From the air, cyclists pedal gently beside a river.
      - A ferry passenger watches the shore from the deck.
      - A postwoman greets a villager at his gate.
      - A designer sketches at a drawing board.
  Explosion:
    confusing_actions: [launching fireworks, lighting a bonfire, flambeing, launching a rocket, spraying confetti, venting steam, flashing lights]
    anomaly:
      - A building erupts in a gigantic orange fireball.
      - A car bomb tears through a city street.
      - An artillery shell throws up a fountain of earth beside a trench.
      - A man is hurled through the air by a blast behind him.
      - A helicopter explodes in mid-air and falls in flaming pieces.
      - A mushroom cloud towers over the desert.
      - A shaky phone video shows a factory blowing up.
      - A wall of fire roars down a corridor towards the camera.
      - An aerial view shows an air strike flattening a compound.
      - A bridge breaks apart in a chain of detonations.
      - A grenade bursts in a room, filling it with dust and splinters.
      - A warship's deck is ripped open by a fiery blast.
      - Windows blow out of a skyscraper in a shower of glass.
      - Fuel barrels detonate one after another in a depot.
      - A tank vanishes in flame as it hits a mine.
      - In slow motion, a shock wave scatters burning debris.
      - Silhouettes run from an explosion that lights up the night.
      - A spaceship disintegrates in a brilliant burst of fire.
      - News footage shows black smoke boiling up from a bomb site.
      - Soldiers duck as rubble from a blast rains down on them.
    normal:
      - A city skyline stands clear against a cool blue morning.
      - Snow lies smooth over a silent pine forest.
      - Tall shelves line a hushed, vacant library.
      - A bare news desk waits in front of a plain backdrop.
      - An engineer explains a diagram on a whiteboard.
      - A fisherman mends his nets on the quay.
      - A scientist peers into a microscope.
      - Hikers rest on a ridge and take in the view.
      - A weather presenter stands beside a map of mild temperatures.
      - In close-up, a watchmaker fits a tiny gear.
      - Guests chat over salad on a rooftop terrace.
      - A pilot goes through a checklist in a parked plane.
      - A shepherd leads goats along a dry hillside.
      - A baker kneads dough on a floured table.
      - An architect shows clients a model of a house.
      - Two sailors coil rope on a moored yacht.
      - A painter works at her easel in a garden.
      - From above, shoppers wander through a flower market.
      - A cartoon rabbit reads a book under a tree.
      - A cellist rehearses alone in a wood-panelled hall.
  Fighting:
    confusing_actions: [dancing, sparring, hugging, tackling, exercising, cheering, arm wrestling, practising martial arts]
    anomaly:
      - Two men exchange furious punches in a rainy alley.
      - A martial artist lands a flying kick on his enemy's chest.
      - A saloon brawl sends tables and bottles flying.
      - Two warriors clash swords in a castle courtyard.
      - Ice hockey players drop their gloves and pummel each other.
      - In close-up, a fist smashes into a man's jaw.
      - A woman flips her attacker onto a glass table.
      - A lone hero battles a gang in a narrow corridor.
      - A phone video shows two people scrapping in a car park.
      - Enemies grapple on the floor, each reaching for a knife.
      - Rival gangs charge into each other with clubs and chains.
      - A spy slams an opponent against the wall of a train carriage.
      - Footballers shove and swing at each other in a mass melee.
      - Two prisoners fight inside a ring of shouting inmates.
      - A man straddles his rival and hammers him with both fists.
      - From overhead, armoured soldiers struggle hand to hand in the mud.
      - Two women claw and slap at each other at a party.
      - Silhouetted fighters trade blows on a rooftop.
      - A thug crashes through a door with his opponent on top of him.
      - An exhausted brawler staggers up and throws another punch.
    normal:
      - A temple courtyard lies empty in the first light.
      - Lamps glow over the vacant booths of a restaurant.
      - Mist hangs above a motionless bamboo grove.
      - Rows of unoccupied seats surround a freshly mown pitch.
      - Two businessmen discuss a contract across a desk.
      - A monk practises calligraphy with a long brush.
      - Friends laugh over a board game.
      - A coach gives a calm interview in front of sponsor logos.
      - In close-up, a young man listens thoughtfully.
      - An innkeeper serves stew to seated travellers.
      - A podcaster speaks into a microphone at her table.
      - A couple ambles along the beach at low tide.
      - A tailor pins the hem of a jacket.
      - Commentators review the season from a studio sofa.
      - A queen reads a scroll in her garden.
      - A street cook folds dumplings at his stall.
      - Students take notes in a lecture theatre.
      - A singer sits on a stool, strumming a guitar.
      - From a distance, two anglers share a rowing boat.
      - A detective sips coffee while leafing through a file.
  Riot:
    confusing_actions: [parading, cheering, waving flags, marching, chanting, celebrating, moshing, crowding]
    anomaly:
      - Masked rioters hurl stones at a line of police shields.
      - A petrol bomb bursts into flames among riot officers.
      - A mob overturns a car in the middle of an avenue.
      - Protesters flee through thick clouds of tear gas.
      - Helmeted police charge a crowd with batons raised.
      - A water cannon knocks demonstrators off their feet.
      - Looters pour through the smashed front of a store.
      - An aerial shot shows a surging mass breaking a police cordon.
      - Barricades of tyres burn across a street full of rioters.
      - A hooded man throws a smoking canister back at the police.
      - Hooligans rip out stadium seats and fling flares.
      - An angry throng rams metal fences into a government gate.
      - Shaky footage shows officers and protesters beating each other.
      - Rioters stamp on the roof of a wrecked police van.
      - A bus blazes at night as a mob rampages around it.
      - Mounted police drive into a crowd that is throwing bottles.
      - In close-up, screaming faces press against cracked riot shields.
      - Prisoners storm a cell block, tossing burning mattresses.
      - A reporter ducks as bricks fly over a violent demonstration.
      - Armoured vehicles push through smoke, rubble and scattering rioters.
    normal:
      - A grand square is deserted as the sun comes up.
      - A domed hall is mirrored in a still river.
      - Plane trees shade a clean and vacant boulevard.
      - A lectern stands alone on a softly lit stage.
      - A few tourists photograph a marble fountain.
      - A newsreader presents the morning bulletin.
      - A woman picks out peaches at a farmers' market.
      - Students lounge on a campus lawn with their books.
      - A small audience sits listening to a string quartet.
      - A reporter interviews a florist in her doorway.
      - Old men play dominoes outside a cafe.
      - Visitors drift between paintings in a museum.
      - In close-up, a girl licks an ice cream cone.
      - Councillors read papers around an oval table.
      - From above, scattered walkers follow the paths of a park.
      - A groundsman chalks the lines of a football field.
      - Three commuters wait for a tram in the sunshine.
      - Volunteers plant seedlings in a community garden.
      - A portrait artist draws a sitter on the embankment.
      - A family dines outdoors under strings of lanterns.
  Shooting:
    confusing_actions: [pointing, aiming a camera, playing paintball, using a drill, crouching, using binoculars, spraying water]
    anomaly:
      - A gunman fires a pistol straight towards the camera.
      - Soldiers blaze away with rifles from behind sandbags.
      - In close-up, flame spits from the muzzle of a machine gun.
      - Two cowboys draw and shoot in a dusty street.
      - A sniper squeezes off a shot from a rooftop.
      - Gangsters spray a restaurant with automatic fire.
      - A man jerks backwards as a bullet hits him.
      - Police trade shots with robbers from behind their cars.
      - A woman dives sideways, firing two handguns.
      - From a first-person view, a rifle fires at enemies in a warehouse.
      - A passenger shoots from the window of a speeding car.
      - Spent casings fly from an assault rifle in slow motion.
      - Bullets splinter the wall above a ducking man.
      - A door gunner fires down from a helicopter.
      - An assassin shoots a silenced pistol across a hotel room.
      - Tracer rounds streak between positions in a night firefight.
      - A farmer blasts a shotgun through his front door.
      - A squad advances up a stairwell with guns blazing.
      - Body camera footage shows an officer firing his weapon.
      - A shooter stands over a fallen man with a smoking revolver.
    normal:
      - A frontier town lies silent in the pale dawn.
      - Curtains filter daylight into a neat, vacant hotel suite.
      - Sand dunes roll away beneath a cloudless sky.
      - A plain backdrop and one stool fill a studio.
      - A rancher brushes his horse outside the stable.
      - Two colleagues talk over lunch in a diner booth.
      - A woman types a manuscript at an antique desk.
      - In close-up, an old man smiles at a photograph.
      - A pianist plays softly in a hotel lounge.
      - A reviewer unboxes a pair of headphones.
      - A naturalist describes ferns on a woodland trail.
      - A bellhop carries suitcases through the foyer.
      - A mother braids her daughter's hair.
      - A game character tends vegetables on a little farm.
      - Men in suits chat quietly in a lift.
      - A carpenter sands a chair by hand.
      - A makeup artist demonstrates how to blend eyeshadow.
      - Campers eat breakfast in front of their tent.
      - In a long shot, a couple crosses a stone bridge.
      - A shopkeeper ties a parcel with string.
