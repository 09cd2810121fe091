/* The text that a model is surveyed on: ordinary prose on unrelated subjects, written for Engram.
 * A sentence belongs with its passage, and shares some of its words, as a question would. */
#include "sketch/survey.h"

const engram_sample engram_samples[ENGRAM_N_SAMPLES] = {
    {"The ferry to Harrow Island leaves the north pier twice a day in summer. It carries forty "
     "passengers, a few bicycles and whatever the island's only shop has ordered. In winter the "
     "crossing is often cancelled, because the channel turns rough when the wind blows against "
     "the tide. The captain has worked the route for twenty years and still checks the weather "
     "every hour.",
     "Islanders keep a week of food at home in case the ferry cannot make the crossing."},
    {"A sourdough starter is a paste of flour and water in which wild yeast and bacteria live "
     "together. The yeast makes the gas that lifts the loaf, while the bacteria make the acids "
     "that give it flavour. Bakers feed the starter daily and throw part of it away. A cold "
     "kitchen slows everything down, so the dough may need a whole night to rise.",
     "A neglected starter smells of vinegar, but a few feedings of fresh flour usually revive "
     "the yeast."},
    {"The town council met on Tuesday to decide the future of the old swimming baths. Repairing "
     "the roof would cost more than the whole yearly budget for parks. Several residents spoke "
     "in favour of keeping the building, and one brought a petition with nine hundred names. "
     "After three hours the councillors put off the vote until a surveyor had reported.",
     "The petition asks the council to reopen the baths before the school holidays."},
    {"Honeybees tell one another where to find flowers by dancing on the comb. The direction of "
     "the dance gives the bearing from the sun, and its length gives the distance. Other workers "
     "follow the dancer closely in the dark hive and then fly out to look. A rich patch of "
     "clover can draw hundreds of foragers within an hour.",
     "Bees that find poor flowers return to the hive without dancing at all."},
    {"My grandmother kept her savings in a biscuit tin under the stairs. She had lost money when "
     "a bank failed in her youth and never trusted one again. Every Sunday she counted the notes "
     "at the kitchen table and wrote the total in a small red book. When she died we found that "
     "she had saved enough to pay for my brother's studies.",
     "The last entry in her red book matched the money in the tin to the penny."},
    {"A glacier moves because ice under great weight creeps slowly downhill. Stones frozen into "
     "its base scrape the rock below and leave long parallel scratches. Where the ice melts, it "
     "drops its load in a ridge called a moraine. By dating these ridges, geologists can work "
     "out how far the valley was filled during each cold period.",
     "The outermost moraine marks the farthest point that the ice ever reached in the valley."},
    {"The backup job runs every night at two and copies the customer database to a second "
     "server. Last month it failed silently for nine days, because the disk had filled with old "
     "log files. Nobody noticed until an engineer tried to restore a deleted table. The team has "
     "since added an alert and a weekly test of the restore procedure.",
     "Log files are now deleted after a fortnight so that the backup disk cannot fill again."},
    {"The violin had been in the attic for so long that its glue had dried and the back had come "
     "loose. The repairer took it apart, cleaned the seams and fitted a new sound post. Inside "
     "she found a pencilled note from an earlier craftsman, dated more than a century before. "
     "She added her own name beneath his before closing the instrument.",
     "With new strings and the seams glued, the old violin sounded warmer than anyone had "
     "expected."},
    {"Tomatoes need a long, warm season, so gardeners in the north sow them indoors in March. "
     "The seedlings go outside only after the last frost. Tall varieties must be tied to canes, "
     "and their side shoots pinched out each week. Uneven watering makes the fruit split, and a "
     "damp August often brings blight, which blackens the leaves within days.",
     "Growing tomatoes under glass keeps rain off the leaves and holds back the blight."},
    {"The goalkeeper had not played a full match all season when she was called on in the cup "
     "final. She let in an early goal and seemed nervous until half time. The game ended level "
     "and went to penalties, of which she saved three. Her teammates carried her around the "
     "pitch while the supporters sang her name.",
     "After the final she said that she had guessed the direction of every penalty."},
    {"Salt was once so valuable that governments taxed it and guarded its sale. Before "
     "refrigeration it was the only cheap way to keep meat and fish through the winter. Caravans "
     "hauled slabs of it across the desert and traded them for gold and cloth. Smugglers risked "
     "harsh punishment, and anger at the tax helped to start more than one revolt.",
     "Poor families paid the salt tax on every barrel of fish that they put away for winter."},
    {"The patient came to the clinic complaining of thirst and tiredness that had lasted several "
     "weeks. A blood test showed that his sugar level was twice the normal figure. The doctor "
     "explained that he had diabetes and prescribed tablets, along with a daily walk and smaller "
     "meals. He was asked to return in three months for another test.",
     "At the next visit his blood sugar had fallen, and the doctor reduced the tablets."},
    {"A suspension bridge hangs its roadway from two great cables slung over tall towers. Each "
     "cable is spun on the spot from thousands of steel wires and anchored in solid rock at "
     "either end. The deck is light for its length, which makes it sensitive to wind. Engineers "
     "therefore test a model in a wind tunnel before building begins.",
     "Inspectors listen for the sound of wires snapping inside the cables of older bridges."},
    {"The tenant wrote to her landlord in October to say that the boiler had stopped working. He "
     "promised to send a plumber, but nobody came. After six weeks without heating she paid for "
     "the repair herself and took the cost out of the rent. The landlord sued, and the judge "
     "ruled that he had broken the lease first.",
     "The court ordered the landlord to repay the rent for the weeks when the boiler was broken."},
    {"Comets are lumps of ice and dust left over from the birth of the planets. Most stay far "
     "beyond the reach of telescopes, but now and then one falls towards the sun. As it warms, "
     "gas boils off its surface and is blown into a glowing tail. The dust that it sheds stays "
     "along its orbit and causes showers of meteors.",
     "A comet's tail always points away from the sun, even on the outward journey."},
    {"The bookshop on the corner lost half its trade when the railway station moved. Its owner "
     "began to serve coffee, then cleared the cellar to hold readings on Thursday evenings. "
     "Sales of new novels never recovered, but second-hand maps and travel guides did "
     "surprisingly well. She now earns more from the cafe than from the shelves.",
     "Poets who read in the bookshop's cellar are paid in coffee and cake."},
    {"To patch a bicycle tyre, take off the wheel and lever one side of the tyre over the rim. "
     "Pull out the inner tube, pump it up and hold it under water to find the bubbles. Dry the "
     "spot, roughen it with sandpaper and spread on a thin layer of glue. Wait until the glue is "
     "tacky before pressing the patch down.",
     "Feel inside the tyre for a thorn before you put the mended tube back."},
    {"Octopuses have no bones and can squeeze through any gap wider than their beak. Their skin "
     "changes colour and texture in an instant to match rock or weed. Keepers at aquariums "
     "report that they unscrew jars, recognise faces and squirt water at people they dislike. "
     "For all this cleverness, most of them live only a year or two.",
     "One octopus left its tank at night to eat the crabs in the next aquarium."},
    {"The monks copied their books by hand on parchment made from calfskin. A scribe might "
     "finish four pages in a day, working only while the daylight lasted. Painters then added "
     "capital letters in blue, red and gold leaf. In the margins some scribes complained about "
     "cold fingers, bad ink and the monastery cat.",
     "Parchment was so costly that the monks scraped old pages clean and wrote on them again."},
    {"When prices rise too quickly, the central bank usually raises its interest rate. Loans and "
     "mortgages become dearer, so households and firms spend less. The effect on inflation takes "
     "a year or more to appear, which makes the right moment hard to judge. If the bank goes too "
     "far, factories close and unemployment climbs.",
     "Savers welcome a higher interest rate, while families with large mortgages dread it."},
    {"We left the mountain hut before dawn, roped together and wearing head torches. The snow "
     "was firm as far as the ridge, where we stopped to put on crampons. By nine the clouds were "
     "building in the west, and our guide decided to turn back just below the summit. The storm "
     "broke as we reached the hut again.",
     "Nobody argued with the guide, although the summit was only an hour along the ridge."},
    {"A potter begins by kneading the clay to drive out pockets of air. The lump is centred on "
     "the wheel, opened with the thumbs and drawn up into a wall. Once dry, the pot is fired, "
     "dipped in glaze and fired again at a higher heat. The colours that come out of the kiln "
     "are seldom quite what was planned.",
     "A bubble of air left in the clay can burst a pot in the kiln."},
    {"The school changed its timetable so that lessons for teenagers start at ten. The head "
     "teacher had read that adolescents fall asleep later than children and cannot simply go to "
     "bed early. Lateness dropped by half in the first term, and exam marks rose a little. Some "
     "parents objected, because the school bus no longer suited their working hours.",
     "Teachers say that pupils who get more sleep are better tempered in the first lesson."},
    {"The lighthouse was built on a reef that is covered by the sea at every high tide. Masons "
     "could work for only two hours a day, and the granite blocks were cut to lock together. "
     "Three keepers lived in the tower, trimming the lamp and winding the clockwork. The light "
     "is now automatic and runs on solar panels.",
     "The last keepers were taken off the reef by helicopter when the lamp was automated."},
    {"Vaccines train the immune system by showing it a harmless piece of a germ. White blood "
     "cells learn to make antibodies against that piece and remember it for years. If the real "
     "infection arrives, the body responds before the illness takes hold. When most people are "
     "immune, the germ cannot spread, and newborn babies are protected too.",
     "A booster dose reminds the immune system when its antibodies have begun to fade."},
    {"The detective noticed that the window had been broken from the inside, since the glass lay "
     "on the lawn. The safe was open but undamaged, and the dog had not barked. She asked the "
     "jeweller when he had last increased his insurance. He turned pale and asked to telephone "
     "his lawyer.",
     "The missing necklace was later found in the jeweller's own garage, and the insurance was "
     "never paid."},
    {"Coffee grows on shrubs in the tropical highlands, and each red cherry holds two seeds. "
     "After picking, the fruit is washed away and the green beans are dried in the sun. Roasting "
     "turns them brown and creates most of their aroma. A light roast keeps more acidity, "
     "whereas a dark one tastes bitter and smoky.",
     "Green beans keep for a year, but roasted coffee goes stale within weeks."},
    {"The river burst its banks after four days of rain and flooded the lower half of the "
     "village. Volunteers filled sandbags through the night while farmers moved their cattle to "
     "higher fields. When the water went down it left mud in sixty houses. The authorities now "
     "plan to restore the marshes upstream instead of raising the embankment.",
     "The marshes would soak up heavy rain and release it to the river slowly."},
    {"Children who grow up with two languages sometimes mix them in a single sentence. Parents "
     "used to be warned that this would delay their speech, but studies have found no lasting "
     "harm. By the age of four most know which language to use with which relative. The weaker "
     "one tends to fade unless there are friends who speak it.",
     "Many bilingual children understand their parents' language but answer in the one used at "
     "school."},
    {"A heat pump warms a house by moving heat from the outdoor air instead of burning fuel. A "
     "fluid evaporates in a coil outside, is compressed, and gives up its warmth to the "
     "radiators. It delivers about three units of heat for each unit of electricity. The system "
     "works best in a well insulated home with large radiators.",
     "In a hard frost the outdoor coil ices over and the pump needs more electricity."},
    {"The actors had rehearsed for five weeks when the leading man broke his ankle. With the "
     "opening night two days away, the director rewrote the part so that it could be played from "
     "a wheelchair. The stage crew built a ramp and cut the sword fight. Critics praised the "
     "idea, supposing that it had been planned from the start.",
     "The director kept the wheelchair in the play long after the ankle had healed."},
    {"Wolves were brought back to the national park after an absence of seventy years. The deer, "
     "which had grazed the valleys bare, began to avoid open ground. Willows grew again along "
     "the streams, and beavers returned to build dams with them. Ranchers outside the park are "
     "paid for any sheep that the packs kill.",
     "Rangers follow each wolf pack by radio collar and warn ranchers when it comes near."},
    {"In chess, the opening is a race to bring out the knights and bishops and to control the "
     "centre. Beginners often move the queen too early and lose time when she is chased. "
     "Castling tucks the king behind a row of pawns and connects the rooks. In the endgame, "
     "however, the king must come out and fight.",
     "A single extra pawn is often enough to win the endgame, since it can become a queen."},
    {"The archaeologists were digging ahead of a new motorway when they uncovered a mosaic "
     "floor. It belonged to a Roman villa with its own bath house and heated rooms. Coins found "
     "under the tiles showed that it was laid in the fourth century. The road was moved a little "
     "to the east, and the site was covered with sand.",
     "The mosaic shows dolphins and sea monsters, though the villa stood far from the coast."},
    {"The airline overbooks most flights, because a few passengers never turn up. When everyone "
     "does, staff at the gate offer vouchers to anyone willing to travel later. The offer rises "
     "until there are enough volunteers. Travellers who are refused a seat against their will "
     "have a right to cash, meals and a hotel room.",
     "One student paid for her holiday by giving up her seat on three overbooked flights."},
    {"A camera's aperture controls how much light passes through the lens. Opening it wide blurs "
     "the background, which flatters a portrait. Closing it keeps a whole landscape sharp, but "
     "the shutter must then stay open for longer. In dim light, a photographer needs a tripod to "
     "stop the picture from being spoiled by shaking hands.",
     "For pictures of the night sky, open the aperture fully and leave the shutter open on a "
     "tripod."},
    {"The miners went on strike when the company cut their wages and lengthened the shift. For "
     "seven months their families lived on soup from the union's kitchen and coal picked from "
     "the waste heaps. The owners brought in workers from other districts under police guard. "
     "Hunger ended the strike, and its leaders were never employed at the pit again.",
     "Decades later, people in the town still knew whose grandfather had gone down the pit "
     "during the strike."},
    {"Prime numbers have no divisors except one and themselves, and every other whole number is "
     "a product of them. They grow rarer as one counts upward, yet they never run out. "
     "Multiplying two large primes is easy, while finding them again from the product is "
     "extremely hard. Much of the encryption on the internet relies on that difference.",
     "A fast way of factoring the product of two primes would break that encryption."},
    {"The tailor measured the bridegroom in April and cut the suit from grey wool. At the first "
     "fitting the sleeves were only tacked in place with white thread. By the second the young "
     "man had lost so much weight from worry that the trousers had to be taken in. The buttons "
     "were sewn on the evening before the wedding.",
     "The tailor left spare cloth in the seams, so that the trousers could be let out after the "
     "wedding."},
    {"A volcano usually gives warning before it erupts. Rising magma causes swarms of small "
     "earthquakes and makes the ground swell by a few centimetres. The gases escaping from the "
     "crater also become richer in sulphur. Scientists who watch these signs must decide when to "
     "order an evacuation, knowing that people will not leave twice for a false alarm.",
     "The villages below the crater were evacuated two days before the eruption buried them in "
     "ash."},
};
