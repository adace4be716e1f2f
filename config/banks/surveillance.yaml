# Written by a language model from the domain alone, without seeing any video or score.
footage: surveillance footage
calm_anchors:
  - An empty corridor under steady ceiling lights.
  - A quiet street lined with parked cars.
  - A tidy shop interior with full shelves.
  - A still courtyard in front of a building entrance.
provenance:
  source: model-written
  normality_aware: true
  refined: false
categories:
  Abuse:
    confusing_actions: [hugging, tickling, lifting a child, patting, roughhousing, helping someone up, dressing someone]
    anomaly:
      - A carer slaps an elderly woman seated in an armchair.
      - A man drags a woman by her hair along a hallway.
      - An adult raises a hand over a cowering child.
      - A nursing aide shoves a frail patient back onto the bed.
      - A man kicks a dog that is tied to a post.
      - A woman shields her face as her partner strikes her.
      - Seen from above, a babysitter violently shakes a toddler.
      - A guard beats a seated detainee with a stick.
      - A man pins a frightened woman to the wall by her throat.
      - An old man is tipped out of his wheelchair by an attendant.
      - A teacher yanks a crying pupil off a chair by one arm.
      - A person curls up on the floor while another looms over them, hitting.
      - An angry man swings a belt at someone trapped in a corner.
      - A woman forces a spoon into the mouth of a struggling old man.
      - Inside a lift, a man hurls a small dog against the floor.
      - An employer throws a shoe at a kneeling housemaid.
      - A man twists the wrist of a woman trying to pull away.
      - A bedridden patient flinches under repeated blows from an orderly.
      - Through a doorway, an adult is seen kicking someone who lies helpless.
      - A woman lies sobbing by the sofa as a man stands with clenched fists.
    normal:
      - A vacant living room sits in soft afternoon light.
      - A care home hallway is clean, bright and deserted.
      - Neatly made beds line a silent ward.
      - Potted plants stand around an unoccupied patio.
      - An elderly man reads the newspaper by a window.
      - A nurse writes notes at the reception desk.
      - Children sit at a low table with their crayons.
      - A woman folds towels in a laundry room.
      - A family watches television from the sofa.
      - Seen from above, a man waters the houseplants.
      - A resident sips tea in the dining room.
      - A dog naps on the rug while its owner knits.
      - A teacher arranges picture books on a shelf.
      - Two neighbours stand apart, waiting for the lift.
      - A cook stirs soup in a small kitchen.
      - A visitor signs the guest book in the lobby.
      - An attendant wheels a tea trolley slowly down the hall.
      - A teenager does homework under a desk lamp.
      - Two retired women work on a jigsaw puzzle.
      - A cleaner mops the far end of a corridor.
  Arrest:
    confusing_actions: [security screening, kneeling, escorting, raising hands, showing identification, linking arms]
    anomaly:
      - A police officer handcuffs a man lying face down on the pavement.
      - Two officers press a suspect against the bonnet of a patrol car.
      - An officer tackles a fleeing man in a car park.
      - Police pull a driver out of his vehicle onto the road.
      - A suspect kneels with hands on his head as armed officers close in.
      - Seen from above, several officers pile onto a struggling man.
      - An officer pushes a handcuffed woman into the back of a police car.
      - Uniformed police march a restrained man out of a shop.
      - An officer twists a suspect's arms behind his back.
      - Patrol cars with flashing lights box in a car as officers rush out.
      - A policewoman searches a man spread against a wall.
      - Plainclothes detectives wrestle a suspect to the lobby floor.
      - An officer aims a stun gun at a man who resists.
      - A tactical team storms a room and forces everyone down.
      - Two officers drag a kicking detainee along a station corridor.
      - A cuffed man sits on the kerb, surrounded by police.
      - A police dog holds a suspect while its handler moves in.
      - In the glare of headlights, an officer kneels on a suspect's back.
      - Officers haul a shackled prisoner to his feet.
      - Far down the street, police grab a man by both arms.
    normal:
      - A residential road is deserted in the early morning.
      - Rows of cars sit in a sunlit parking area.
      - The benches of a public waiting room are all vacant.
      - A paved square lies silent outside the town hall.
      - A commuter studies the timetable at a bus shelter.
      - A postal worker slips letters into a mailbox.
      - A clerk types at a computer behind the front desk.
      - An older couple strolls past a bakery window.
      - A street sweeper gathers leaves along the kerb.
      - Seen from above, pedestrians amble across a plaza.
      - A woman buys a ticket from a parking meter.
      - A vendor stacks oranges at a corner stall.
      - Travellers sit beside their suitcases in a station hall.
      - A man drinks coffee at an outdoor table.
      - A student parks her bicycle outside the library.
      - A taxi driver reads while waiting at the rank.
      - A gardener trims the hedge beside a footpath.
      - Office workers eat sandwiches on the steps.
      - A father pushes a pram beneath the streetlights.
      - In the distance, a tourist consults a city map.
  Arson:
    confusing_actions: [lighting a cigarette, barbecuing, pouring water, welding, refuelling, burning leaves, using a flashlight]
    anomaly:
      - A hooded man splashes petrol over a parked car at night.
      - A person holds a lighter to a pile of rubbish against a wall.
      - Flames leap up a front door as a figure runs away.
      - A masked man throws a burning bottle through a shop window.
      - Someone empties a fuel can across the floor of a store.
      - A trail of fire races along the ground towards a vehicle.
      - A man jumps back as the porch bursts into flames.
      - Seen from above, a crouching figure sets a motorbike alight.
      - A woman stuffs a flaming rag through a letterbox.
      - A car blazes in a driveway while a person watches from the shadows.
      - Two youths ignite a dumpster in a back alley.
      - An intruder touches a torch to the curtains of an office.
      - A sudden flare of fire whites out the night camera beside a fleeing man.
      - Thick smoke pours from a storefront where a jerrycan lies abandoned.
      - A man tosses a match onto a soaked doormat.
      - A gloved hand pushes burning paper under a car's wheel.
      - Fire spreads through stacked boxes as someone slips out of the warehouse.
      - An arsonist sprints off with his sleeve on fire.
      - A stranger sets fire to decorations in a front garden.
      - At the far end of a yard, a figure feeds flames along a wooden fence.
    normal:
      - A suburban driveway rests in the grey of dawn.
      - Closed shutters line a peaceful shopping street.
      - Cartons stand in even rows inside a cool warehouse.
      - A front porch with two chairs faces a green lawn.
      - A homeowner collects the morning paper from the step.
      - A courier rings the doorbell and waits.
      - A woman walks her terrier past a row of houses.
      - A stock clerk counts pallets with a clipboard.
      - Two neighbours talk over a garden gate.
      - Seen from above, a man sweeps his front path.
      - A florist sets out buckets of tulips.
      - A girl with a school bag waits by the mailbox.
      - An accountant sorts folders in a small office.
      - A retired man rests on a bench near the garages.
      - A mother carries groceries up to her door.
      - A tenant hangs washing on a line in the yard.
      - Diners look over a menu outside a restaurant.
      - A caretaker polishes the glass of the entrance.
      - A cyclist wheels his bike along the lane at dusk.
      - At the end of the road, a family waits for the bus.
  Assault:
    confusing_actions: [high five, hugging, playful shoving, back slapping, jogging, bumping into someone, stretching]
    anomaly:
      - A man punches a passer-by in the face without warning.
      - Three attackers kick a person lying on the pavement.
      - A stranger strikes a woman from behind in an underpass.
      - A man swings a baseball bat at someone backing away.
      - A victim falls backwards from a blow outside a bar.
      - Seen from above, a gang surrounds and beats a lone man.
      - An attacker locks his arm around a pedestrian's neck.
      - A customer lunges over the counter and hits the clerk.
      - A youth knocks an old man to the ground.
      - Inside a lift, a man rains blows on a trapped passenger.
      - A person covers his head while being clubbed with a pipe.
      - An assailant slams someone against a parked van.
      - A woman smashes a bottle over a seated man's head.
      - A man with a knife charges at a retreating shopkeeper.
      - A commuter is kicked down a flight of station stairs.
      - Two men chase a victim and drag him down by his jacket.
      - An attacker stamps on a man curled up in an alley.
      - A diner brings a chair down on another guest.
      - A person lies motionless in the street as the attackers scatter.
      - At the edge of a dark car park, one figure pummels another.
    normal:
      - A tiled underpass is empty and evenly lit.
      - Trees shade a pavement with nobody on it.
      - Chairs are tucked under the tables of a closed cafe.
      - A station platform lies still between trains.
      - A woman scrolls through her phone on a bench.
      - A barista wipes down the coffee machine.
      - Passengers stand in an orderly line for tickets.
      - An old man feeds pigeons in the square.
      - Seen from above, shoppers ride an escalator.
      - A waiter lays out cutlery before lunch.
      - A student with headphones ambles towards campus.
      - A newsagent straightens the magazines on his rack.
      - A lone passenger watches the floor numbers in a lift.
      - Two friends look at posters outside a cinema.
      - A woman under an umbrella waits at the crossing.
      - A doorman stands relaxed beneath a hotel awning.
      - A couple shares a pizza at a window table.
      - A librarian wheels a cart of books across the foyer.
      - A man picks a drink from a vending machine.
      - Far along the promenade, a few people admire the view.
  Burglary:
    confusing_actions: [unlocking a door, moving furniture, repairing a window, delivering parcels, climbing a ladder, searching for keys]
    anomaly:
      - A masked man pries open a back door with a crowbar.
      - An intruder climbs in through a broken window at night.
      - Two hooded figures ransack the drawers of a dark office.
      - A burglar sweeps a flashlight across an unlit living room.
      - A man kicks in the front door of a house.
      - Thieves carry a television out through a shattered entrance.
      - Seen from above, a figure crawls behind the counter of a closed shop.
      - A gloved hand reaches through smashed glass for the latch.
      - Intruders force up a metal shutter and squeeze underneath.
      - A man in a balaclava cuts a padlock with bolt cutters.
      - Burglars drag a heavy safe across a storeroom floor.
      - A prowler scales a locked gate into a private yard.
      - Someone drops into a shop through a hole in the ceiling.
      - In night vision, a stranger creeps along a hallway with a sack.
      - A thief levers open the till of a deserted restaurant.
      - One man keeps watch while another picks the lock.
      - A masked face looms close as a hand turns the camera away.
      - A gang empties display cabinets into bags after closing time.
      - An intruder flings clothes out of a bedroom wardrobe.
      - Hooded men run from a house with armfuls of valuables.
    normal:
      - A furnished lounge is neat and bathed in daylight.
      - Desks and monitors stand in order in a vacant office.
      - A garden path leads to a closed, freshly painted house.
      - The aisles of a pharmacy are bright and undisturbed.
      - A family eats breakfast around the kitchen table.
      - A receptionist answers the telephone with a smile.
      - A woman reads a novel on her veranda.
      - A man mows the front lawn on a sunny day.
      - Seen from above, employees type at their desks.
      - A shopkeeper chats with a regular across the counter.
      - A boy practises piano in the front room.
      - A grandmother tends the roses beside her porch.
      - Colleagues listen to a presentation in a meeting room.
      - A baker sets fresh loaves on a rack.
      - A resident irons shirts in front of the television.
      - Two guests drink lemonade on the terrace.
      - A man dozes in an armchair with his cat.
      - A waitress refills the salt shakers at midday.
      - A schoolgirl draws with chalk on the driveway.
      - Across the street, a neighbour strolls by with a spaniel.
  Explosion:
    confusing_actions: [launching fireworks, venting steam, flashing headlights, raising dust, welding, flash photography]
    anomaly:
      - A huge fireball erupts from a petrol station.
      - A parked car blows apart in a burst of flame.
      - A blast hurls glass and debris across the street.
      - A blinding flash fills a factory floor as machinery explodes.
      - A mushroom of black smoke rises above the rooftops.
      - A shock wave blows in the windows of an office.
      - Seen from above, a tanker truck detonates on the highway.
      - A gas cylinder bursts and engulfs a kitchen in fire.
      - Pedestrians are thrown off their feet by a bomb blast.
      - The front of a building disintegrates in a cloud of dust.
      - An electrical transformer explodes in a shower of sparks.
      - A manhole cover shoots skyward on a column of flame.
      - Workers flee as a storage tank blows up behind them.
      - Burning fragments rain down on a car park.
      - Ceiling panels crash down as a blast rips through a shop.
      - A charging scooter battery bursts into jets of fire.
      - A wall of smoke and rubble rushes towards the camera.
      - On the horizon, a giant explosion turns the night sky orange.
      - A cash machine is blown out of a wall.
      - Wreckage burns around a smoking crater in the road.
    normal:
      - A service station forecourt is vacant under a clear sky.
      - Idle machines stand along a spotless factory aisle.
      - Rooftops stretch away on a windless morning.
      - A row of shopfronts faces a sleepy avenue.
      - An attendant cleans a windscreen with a squeegee.
      - A technician reads a gauge and notes the figure.
      - Two workers in hard hats study a floor plan.
      - A chef slices vegetables on a wooden board.
      - Seen from above, people browse an open-air market.
      - A truck driver eats lunch in his cab.
      - A secretary files papers beside a large window.
      - A woman checks her balance at a bank terminal.
      - Packers fold cartons at a long bench.
      - A pensioner pulls a shopping trolley along the pavement.
      - A gatekeeper sits in his booth with a crossword.
      - Guests lounge on sofas in a hotel lobby.
      - A painter touches up a railing with a small brush.
      - A mother and son choose apples at the grocer.
      - Staff gather for tea in the canteen.
      - In the distance, an angler sits by the canal.
  Fighting:
    confusing_actions: [dancing, sparring, hugging, play wrestling, gesturing, shaking hands, playing basketball]
    anomaly:
      - Two men trade punches in the middle of the street.
      - A brawl spills out of a nightclub onto the pavement.
      - Two women pull each other's hair beside a shop counter.
      - Rivals grapple and roll across the floor of a lobby.
      - Seen from above, two groups clash with fists and kicks.
      - Customers hurl chairs at one another in a restaurant.
      - Two drivers swing at each other between stopped cars.
      - A man holds his opponent in a headlock and takes blows to the ribs.
      - Bystanders struggle to pull two brawling men apart.
      - Two youths square up with raised fists, chest to chest.
      - Inmates scuffle violently in a prison common room.
      - Men battle with sticks in a narrow lane.
      - Passengers shove and strike each other on a subway platform.
      - One fighter throws another over a bar table.
      - A shirtless man aims a high kick as his rival charges.
      - A ring of onlookers surrounds two people exchanging blows.
      - Close to the camera, two men tear at each other's collars.
      - A tangle of bodies crashes into a shelf during a fistfight.
      - A man staggers up from the ground and swings back at his opponent.
      - In a far corner of the car park, several figures are brawling.
    normal:
      - Stools stand in a row along an unattended bar.
      - A pedestrian lane is deserted at sunrise.
      - A polished lobby floor reflects the ceiling lamps.
      - An unoccupied schoolyard lies under a pale sky.
      - A bartender dries glasses behind the counter.
      - Diners sit quietly over bowls of noodles.
      - Commuters read their phones along the platform.
      - Two old men ponder a chessboard in the park.
      - Seen from above, a short queue waits at a kiosk.
      - A hostess checks the list of reservations.
      - A woman looks at shoes in a shop window.
      - Students revise together at a cafeteria table.
      - A driver sits patiently at a red light.
      - A janitor replaces the liner of a bin.
      - A guest fills in a form at the hotel desk.
      - A couple eats ice cream on a low wall.
      - A man has his hair trimmed at the barber's.
      - A passenger gazes out of the bus window.
      - A shopper returns her trolley to its bay.
      - At the back of the room, someone works on a laptop.
  Road Accident:
    confusing_actions: [hard braking, overtaking, sharp turning, parallel parking, merging, towing, jaywalking]
    anomaly:
      - A car slams into the side of another at an intersection.
      - A motorcycle hits a van and its rider flies over the handlebars.
      - A lorry tips onto its side and spills its load.
      - A speeding car strikes a pedestrian on a crossing.
      - Two vehicles collide head-on, scattering parts across the road.
      - Seen from above, a bus ploughs into a line of stopped traffic.
      - A sedan flips through the air after clipping the barrier.
      - A pickup mounts the pavement and smashes into a shopfront.
      - A taxi knocks a cyclist to the asphalt.
      - A car spins out of control on a wet highway.
      - An SUV crumples against a lamp post.
      - A train rams a truck stuck on a level crossing.
      - Several cars pile up inside a tunnel.
      - A scooter slides along the road on its side, trailing sparks.
      - An overturned car lies smoking as people run towards it.
      - A van rear-ends a hatchback and shunts it into the junction.
      - A jackknifed trailer sweeps across three lanes.
      - At night, two pairs of headlights meet in a violent crash.
      - A wrecked motorbike and its fallen rider block the lane.
      - In the distance, a car veers off the road in a cloud of dirt.
    normal:
      - An empty crossroads lies beneath its traffic signals.
      - A tree-lined boulevard is silent on a Sunday morning.
      - Fresh white markings run along a vacant road.
      - Lamps glow over a deserted bridge.
      - Motorists wait in neat lanes for the green light.
      - Passengers board a bus one at a time.
      - A woman strolls along the pavement with a tote bag.
      - Seen from above, commuters drive slowly and evenly spaced.
      - A cyclist pedals gently along a separate bike path.
      - A toll collector gives change to a driver.
      - Schoolchildren stand with their teacher at the tram stop.
      - A man sells newspapers from a roadside stand.
      - A rider fastens her helmet beside a stationary scooter.
      - A cabbie polishes his mirror at the taxi rank.
      - People sit under parasols at a pavement cafe.
      - A council worker plants flowers in a roundabout bed.
      - Two friends chat on a footbridge.
      - A farmer guides his tractor at walking pace down a lane.
      - A traveller checks her watch under the shelter.
      - Far off, a few drivers follow the avenue home at dusk.
  Robbery:
    confusing_actions: [handing over cash, pointing, opening the till, wearing a mask, leaning over counters, reaching into pockets]
    anomaly:
      - A masked man points a pistol at a cashier.
      - A clerk empties the register into a bag at gunpoint.
      - A robber vaults the counter holding a knife.
      - Bank customers lie on the floor as armed men shout orders.
      - Two men on a motorbike tear a handbag from a woman.
      - A mugger holds a blade to a man at a cash machine.
      - Seen from above, a shopkeeper raises his hands before a gunman.
      - Helmeted raiders smash jewellery cases while staff cower.
      - A carjacker drags a driver from her seat with a gun drawn.
      - A gang corners a pedestrian and strips him of his wallet.
      - A hooded figure bursts into a convenience store with a shotgun.
      - A robber forces an employee to kneel and open the safe.
      - A man rips a necklace from a struggling woman.
      - Armed men ambush a guard carrying cash boxes.
      - From behind the counter, a gun is seen thrust at the teller.
      - A thief grabs banknotes while threatening the attendant with a machete.
      - Diners surrender their phones to a man waving a revolver.
      - A victim clings to her bag as a mugger drags her along.
      - One robber guards the door while another ties up the staff.
      - Masked gunmen dash out of a store with stuffed sacks.
    normal:
      - A bank hall stands empty before opening time.
      - Snacks and drinks fill the racks of a silent minimart.
      - Spotlights shine on an orderly jewellery display.
      - A side street is peaceful under the evening lamps.
      - A shop assistant puts price labels on tins.
      - Clients sit in a row of chairs, awaiting their number.
      - A woman compares two cartons of juice.
      - An adviser explains a brochure to a young couple.
      - Seen from above, a man browses the greeting cards.
      - A jeweller examines a watch through a loupe.
      - A pharmacist reads a prescription at her screen.
      - A regular fills a paper cup at the coffee station.
      - A boy considers the flavours in an ice cream freezer.
      - A night clerk sits on a stool with a magazine.
      - Two coworkers chat beside the water cooler.
      - A postmistress weighs an envelope on the scales.
      - A grocer sprays mist over the lettuces.
      - A family looks up at the menu board.
      - An elderly woman ambles home with a baguette.
      - Near the entrance, an employee straightens the doormat.
  Shooting:
    confusing_actions: [pointing, aiming a camera, using a drill, holding a phone, crouching, scanning barcodes, running]
    anomaly:
      - A man fires a handgun at someone across the street.
      - A muzzle flash lights up a dark car park.
      - A gunman leans out of a moving car and opens fire.
      - People dive for cover as a shooter enters the lobby.
      - A victim collapses on the pavement in front of an armed man.
      - Two men exchange gunfire between parked vehicles.
      - Seen from above, a figure advances with a rifle at his shoulder.
      - A shop owner shoots at intruders from behind the counter.
      - A motorcycle passenger fires a pistol into a stopped car.
      - A hooded man pulls a gun from his waistband and takes aim.
      - Bullets shatter a glass door as customers duck.
      - A woman grips a revolver with both hands and fires.
      - An officer shoots from behind the open door of his cruiser.
      - A crowd scatters from a man firing into the air.
      - A gunman shoots over his shoulder while running away.
      - Smoke drifts from a shotgun levelled at a doorway.
      - Close to the camera, an outstretched arm recoils with a pistol.
      - An attacker stalks down a corridor, firing into rooms.
      - A wounded man crawls behind a pillar under gunfire.
      - At the far corner, several figures shoot towards a house.
    normal:
      - A multistorey car park is still and half empty.
      - Lockers line a school hallway with nobody about.
      - Terraced houses face a hushed street at noon.
      - A fountain stands in a deserted forecourt.
      - A woman sits on her front steps with a mug.
      - A concierge sorts the mail into pigeonholes.
      - Shoppers wander through a bright arcade.
      - A man loads groceries into the boot of his car.
      - Seen from above, two neighbours chat on the corner.
      - A teacher pins drawings to a noticeboard.
      - A deli worker wraps a sandwich in paper.
      - An old woman rests on her walking frame in the sun.
      - Patients leaf through magazines in a waiting area.
      - A couple walks a poodle around the block.
      - A stallholder folds scarves into a pile.
      - Friends sit around a picnic table with their lunch.
      - A man waits for his washing at the launderette.
      - A girl ties a ribbon to her bicycle basket.
      - An usher stands by the theatre entrance with programmes.
      - Down the block, a resident rakes the lawn.
  Shoplifting:
    confusing_actions: [bagging purchases, trying on clothes, opening a purse, pocketing a phone, examining merchandise, adjusting a jacket]
    anomaly:
      - A customer slips a bottle inside his coat in a store aisle.
      - A woman stuffs cosmetics into her handbag while glancing around.
      - A shopper pushes packaged goods down his trousers.
      - A man snatches a phone from a display while the clerk looks away.
      - Seen from above, a customer sweeps a shelf of goods into a backpack.
      - One shopper distracts the assistant as another pockets a ring.
      - A woman hides folded garments under her long skirt.
      - A teenager rips the security tag off a jacket.
      - A man bolts through the shop exit with an armful of clothes.
      - A customer reaches behind the counter and steals cigarettes.
      - A shopper conceals meat beneath a blanket in a pushchair.
      - Close up, a hand palms a watch from the jeweller's tray.
      - Two women screen a third as she hides perfume in her bag.
      - A man crouches behind a rack, tucking a laptop under his shirt.
      - A customer sneaks a loaded trolley past the checkout without paying.
      - A youth slides chocolate bars up his sleeve.
      - A shopper tears open a box and hides its contents in a pocket.
      - A group grabs handbags from a boutique and rushes the door.
      - In a ceiling mirror, a customer is seen concealing razor packs.
      - A man with a bulging coat edges past the alarm gates.
    normal:
      - A supermarket aisle is fully stocked and free of people.
      - Mannequins stand in the window of a silent boutique.
      - Checkout lanes sit idle under fluorescent tubes.
      - A mall concourse is spotless before the doors open.
      - A cashier smiles at the next person in line.
      - An employee builds a pyramid of cereal boxes.
      - A manager goes over the rota at the service desk.
      - A father steers a trolley down the middle of the aisle.
      - Seen from above, customers queue with their baskets.
      - A butcher weighs sausages for a waiting woman.
      - A cleaner guides a floor polisher past the freezers.
      - A salesman demonstrates a television to a couple.
      - An older man asks an assistant for directions.
      - Two friends rest on a bench in the shopping centre.
      - A decorator hangs a sale banner over the entrance.
      - A baker ices a cake behind the glass.
      - A woman taps her card on the payment terminal.
      - A greeter welcomes a family at the sliding doors.
      - A tailor measures cloth on a wide table.
      - At the rear of the store, staff hold a morning meeting.
  Stealing:
    confusing_actions: [unlocking a bicycle, collecting a parcel, loading a car, picking up luggage, changing a tyre, checking a handle]
    anomaly:
      - A thief cuts a bicycle lock and glances over his shoulder.
      - A stranger grabs a package from a porch and hurries off.
      - A man reaches through a broken car window for a bag.
      - Two men break the steering lock of a parked motorbike.
      - A pickpocket lifts a wallet from a commuter's back pocket.
      - Seen from above, a hooded figure tries car doors along a dark street.
      - A person swipes a phone from an unattended cafe table.
      - Thieves heave a stolen scooter into the back of a van.
      - A man slides a metal strip into a car door to force it.
      - Someone removes the wheels of a parked car in the night.
      - A woman sneaks a purse out of a bag hanging on a chair.
      - A prowler rummages through a glovebox by torchlight.
      - A man siphons fuel from a lorry while his partner keeps watch.
      - An employee secretly tucks cash from a drawer into his sock.
      - A thief walks off with the suitcase of a sleeping traveller.
      - A masked figure silently pushes a motorcycle out of a driveway.
      - A man wrenches the battery from under a stranger's bonnet.
      - Close up, gloved fingers fish banknotes out of a donation box.
      - Two figures pass stolen cable over a building site fence.
      - At the edge of the frame, a youth pedals away on a snatched bike.
    normal:
      - Bicycles stand undisturbed in a rack on a bright morning.
      - A cul-de-sac is quiet, its driveways clear.
      - Hanging baskets frame a vacant doorstep.
      - Painted bays stretch across an unused parking deck.
      - A woman writes in a notebook at a cafe table.
      - A parking attendant sits beneath his sunshade.
      - Travellers look up at the departures board.
      - A man hoses down his garden beds.
      - Seen from above, pupils file in through the school gate.
      - Two builders drink tea outside their cabin.
      - A grandfather shows a toddler the ducks on a pond.
      - A clerk stamps documents at her desk.
      - Worshippers talk softly outside a temple.
      - A young man reads on the train with his legs crossed.
      - A couple strolls past the houses after dinner.
      - A housekeeper sweeps the stairs of an apartment block.
      - An artist sketches the square from a folding stool.
      - A woman waves to her neighbour from the balcony.
      - Colleagues amble towards the office with their coffees.
      - Beyond the fence, a man prunes an apple tree.
  Vandalism:
    confusing_actions: [painting a wall, washing windows, hammering, putting up posters, kicking a ball, emptying bins, knocking]
    anomaly:
      - A hooded youth sprays graffiti across a shop shutter.
      - A man smashes a car windscreen with a bat.
      - Someone hurls a brick through a storefront window.
      - A passer-by kicks the wing mirror off a parked car.
      - A woman scratches a key along the side of a vehicle.
      - Seen from above, teenagers jump on the roof of a car.
      - A man batters a ticket machine with a hammer.
      - Vandals shatter the glass panels of a bus shelter.
      - A crouching figure slashes tyres with a knife.
      - An enraged customer sweeps monitors off a counter.
      - Two youths topple a statue in a garden.
      - A masked person swings a pole at the security camera.
      - A drunk man overturns bins and planters along the street.
      - Someone flings a bucket of paint over a front door.
      - A group wrenches a road sign out of the ground.
      - A man stamps on the control panel of a lift.
      - A driver gets out and snaps the arm off a parking barrier.
      - Close up, a marker scrawls tags over a train window.
      - A youth shoves over a whole row of parked scooters.
      - Figures run off, leaving broken glass and a wrecked bench.
    normal:
      - A clean brick facade catches the morning sun.
      - An unoccupied bus shelter stands beside a calm road.
      - Flower beds border a silent public garden.
      - An apartment foyer is tidy, with its lift at rest.
      - A woman admires the dresses in a shop display.
      - A commuter tops up his travel card at a kiosk.
      - An old couple sits together on a park bench.
      - A guide shows visitors around a sculpture court.
      - Seen from above, a man ambles between parked cars.
      - Teenagers share a bag of crisps on the steps.
      - A bookseller arranges paperbacks on an outdoor table.
      - A receptionist offers a guest a town map.
      - A mother reads to her child on the tram.
      - A groundskeeper waters the young trees.
      - A resident waits in the hall with her shopping.
      - A musician tunes his guitar beside the fountain.
      - Two nurses walk to work along the high street.
      - A cafe owner unfolds the chairs for the day.
      - A man looks over the timetable with his glasses on.
      - Across the square, someone posts a letter.
