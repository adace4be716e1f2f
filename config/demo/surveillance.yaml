# Three categories of config/banks/surveillance.yaml, so that the demo encodes few sentences.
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
