/* Written for Engram. The people and places are invented. */
#include "sketch/scenes.h"

const char *const engram_fitting_scenes[ENGRAM_N_SCENES] = {
    "The Karsholm Light Railway was a narrow-gauge line of 23 kilometres, built between 1887 "
    "and 1891 to carry slate from the quarries at Upper Dovra to the harbour of Karsholm. Its "
    "engineer, Matthias Orlend, chose a gauge of 760 mm so that the track could follow the "
    "river Isk without tunnels. Passenger trains began in 1894, and by 1910 the line owned six "
    "locomotives and carried 48,000 tonnes a year.\n"
    "Traffic fell after the First World War, when cheaper tiles displaced slate. A flood in "
    "October 1932 destroyed the viaduct at Brennet, and the company, unable to pay for repairs, "
    "closed the upper section. The remainder survived on timber and summer visitors until 1951. "
    "Volunteers led by the teacher Ilse Varga reopened four kilometres in 1978.\n"
    "Two of Orlend's locomotives still work between Karsholm and Brennet. A plan to rebuild the "
    "viaduct and return to Upper Dovra was rejected in 2006, as the Isk valley had become a "
    "nature reserve.",

    "Mrs. Pellow had been waiting in the back parlour since four o'clock, with the lamp unlit, "
    "when her nephew at last came in from the yard.\n"
    "\"You have been to Garrick's,\" she said. \"Don't deny it, Edmund; there is sawdust on "
    "your sleeve.\"\n"
    "\"I have, aunt. He offers ninety pounds for the orchard, and he will not wait beyond "
    "Friday.\"\n"
    "\"Ninety pounds! Your uncle planted every tree of it the year that we were married.\"\n"
    "Edmund sat down and turned his hat about in his hands. He had rehearsed a good many "
    "arguments on the road, concerning the roof, the doctor's bill, and his sister Lucy's "
    "schooling; but it is one thing to convince a hedge, and another to convince an old woman "
    "who has begun to cry.\n"
    "\"And what does Lucy say?\" she asked presently.\n"
    "\"That she would rather leave school than see the orchard go.\"\n"
    "\"Then you may tell Mr. Garrick on Friday that he shall have it for a hundred,\" said Mrs. "
    "Pellow. \"And light the lamp, Edmund.\"",

    "El faro de Punta Mirlo se encendió por primera vez en 1864, después de que el vapor "
    "Santa Irene naufragara frente a la costa. Su último guardián, Tomás Aldecoa, vivió "
    "allí treinta años con su hija Marina, que anotaba cada barco en un cuaderno azul. Le "
    "phare fut automatisé en 1972, et la maison resta vide jusqu'à ce que la commune en fasse "
    "un musée. On y voit encore la cloche du Santa Irene.\n"
    "Question: Who kept the blue notebook at Punta Mirlo, and when was the lighthouse "
    "automated?\n"
    "Answer: Marina, the daughter of Tomás Aldecoa, kept it. The light was automated in 1972.",
};

const char *const engram_judging_scenes[ENGRAM_N_SCENES] = {
    "The ashen reed warbler is a small songbird of the marshes around Lake Tamboru. It was "
    "described in 1903 by the naturalist Henrik Sollen, from two skins bought at a market, and "
    "was not seen alive by a scientist until 1958. Adults are about 13 centimetres long, grey "
    "above and cream below, with a pale stripe over the eye. The male sings at night, and often "
    "imitates frogs.\n"
    "Pairs breed from November to February, weaving a deep nest between three or four stems of "
    "papyrus. The female lays two eggs, which hatch after twelve days. Most losses are caused "
    "by rats, which reached the lake on fishing boats in the 1970s. A survey by the University "
    "of Makela in 1996 found only 340 pairs, nearly all on Heron Island, and blamed the burning "
    "of papyrus to clear land for rice.\n"
    "Burning was banned in 2001, and rats were removed from Heron Island two years later. When "
    "the university repeated its survey in 2014, the population had risen to about 900 pairs, "
    "and the warbler had returned to the northern shore, where Sollen's specimens are thought "
    "to have been caught.",

    "It was past midnight when the coach set me down at the Three Herons, and the landlord, a "
    "slow, suspicious man named Tabb, would not unbar the door until I had pushed Captain "
    "Rourke's letter underneath it. He read it twice by the kitchen fire.\n"
    "\"So you are the clerk,\" said he. \"The captain told me to expect an older man.\"\n"
    "I answered that Mr. Finch was laid up with the gout, and had sent me in his place with the "
    "deeds and the key of the iron box.\n"
    "\"Then you had better keep that key about your neck, for there was a lady here on Tuesday "
    "asking after it; a tall lady in a green cloak, who paid in French gold and never touched "
    "her supper.\"\n"
    "I knew of only one such person, and I had seen her buried at Easter. I said nothing of "
    "this, however, but begged for a candle and went up to bed, where I lay listening to the "
    "rain. Towards morning I was woken by Tabb, who stood over me with a face as white as his "
    "apron.\n"
    "\"Get up, sir,\" he whispered. \"The captain has not come, but the lady has, and she says "
    "that Mr. Finch is dead and the box is hers.\"",

    "Die Sternwarte Hohenried wurde 1911 auf Wunsch der Fabrikantin Clara Wendt errichtet, die "
    "der Stadt dafür ihr gesamtes Vermögen hinterließ. Der erste Leiter, Albrecht Kuhn, "
    "entdeckte mit dem großen Fernrohr sieben Kleinplaneten. Im Winter 1944 brannte die Kuppel "
    "aus, doch ein Lehrling hatte die Linsen rechtzeitig im Keller der Brauerei versteckt. Seit "
    "dem Wiederaufbau dient das Haus vor allem Schulklassen, weil der Himmel über der Stadt "
    "für die Forschung zu hell geworden ist. Einer der Kleinplaneten, die Kuhn in Hohenried "
    "fand, trägt heute den Namen von Clara Wendt, und das Fernrohr kann jeden Freitag "
    "besichtigt werden.",
};

const char engram_miscellany[] =
    "Kaupungin kirjasto on suljettu maanantaisin. Pociąg do Krakowa odjeżdża o ósmej. "
    "Yarın hava yağmurlu olacak. Domani andremo al mercato con la nonna. Vi har bott här "
    "sedan förra året. Wij hebben de sleutel onder de mat gelegd.\n"
    "Поезд опоздал на два часа. "
    "图书馆星期一不开门。駅まで歩いて十分です。\n"
    "def total(rows):\n"
    "    return sum(row[\"price\"] * row[\"count\"] for row in rows if row[\"id\"] > 0)\n"
    "| 2019-04-17 | 3,482.50 | x^2 + y^2 = r^2 | ERROR 503: retry in 30 s |";
