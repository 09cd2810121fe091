/* What bridges are fitted on, written for Engram. A bridge knows only the directions that these
 * texts take a model in, so they are as unlike one another as may be. Files of fingerprints carry
 * their digest: change a letter, and those that were exported before can no longer be bridged. */
#include "sketch/anchors.h"

const char *const engram_anchor_texts[ENGRAM_N_ANCHOR_TEXTS] = {
    "The second battalion crossed the river on 14 September 1943 under heavy artillery fire, and "
    "by evening had captured the ridge. General Marsh ordered the remaining troops to hold their "
    "positions until the enemy withdrew north; casualties were reported as 212 killed or wounded.",
    "\"I am sure I don't know what you mean, sir,\" said Miss Harding, colouring deeply. \"If my "
    "poor father were alive, you would never dare to speak so!\" She rose from her chair, and "
    "would have left the room, had not her aunt entered at that very moment.",
    "Her third album was released in the United States in March 2009 and reached number four on "
    "the chart. Critics praised the lyrics and the production, although several felt that the "
    "songs sounded alike. The band toured Europe, Japan and Australia the following year.",
    "Patients who received the higher dose had significantly lower blood pressure than controls "
    "(p < 0.01). These results suggest that the protein regulates gene expression in tumour "
    "cells, but further clinical trials are needed to assess the risk of infection and disease.",
    "def load(path, limit=None): with open(path) as file: rows = [json.loads(line) for line in "
    "file] if not rows: raise ValueError(\"empty input\") return sorted(rows, key=lambda row: "
    "row[\"id\"])[:limit] # TODO: handle missing keys and add a unit test for this function",
    "It was a dreary night, and the wind moaned about the old house as though some wretched "
    "creature were begging to be let in. He sat long by the dying fire, his head upon his hands, "
    "thinking bitterly of all that he had hoped for, and lost.",
    "A tropical depression formed off the western coast of Mexico on August 3 and strengthened "
    "into a hurricane two days later, with winds of 90 mph (150 km/h). The storm weakened before "
    "landfall, but flooding destroyed hundreds of homes and caused $40 million in damage.",
    "hey! sorry I missed your call, work has been crazy this week. Are we still on for dinner "
    "Friday? I can pick up the kids first and meet you guys around 7. Thanks so much for the "
    "photos btw, they're amazing and I really love them",
    "Die Regierung hat am Mittwoch beschlossen, dass die neuen Regeln erst im kommenden Jahr "
    "gelten sollen. Viele Unternehmen und auch die meisten Schulen sind darauf nicht vorbereitet, "
    "weil ihnen das Geld fehlt und sich niemand mit der Frage beschäftigt hat.",
    "The church was built in the twelfth century, on the site of a Roman temple, and its tower "
    "was added by Bishop William in 1487. After the king's death the estate passed to his younger "
    "son, whose family owned the castle and surrounding land until the Civil War.",
    "Let f be a continuous function on a closed interval, and suppose that its derivative exists "
    "at every interior point. Then the sum converges to zero as n tends to infinity, which proves "
    "the theorem. The same argument applies to any matrix with positive eigenvalues.",
    "He scored twice in the final against Manchester, and finished the season as the league's "
    "leading player with 31 goals. The club offered him a new contract, but a knee injury ended "
    "his career; he later coached the national team to two championship victories.",
    "Mr. Pettifer, who had always considered himself a gentleman of uncommon judgment, was by no "
    "means pleased to learn that his wife's opinion had been asked before his own. Nevertheless "
    "he bowed, observed that ladies must be indulged, and inquired whether the carriage was ready.",
    "The tenant shall pay the rent monthly in advance, and may not assign this agreement without "
    "written consent. Neither party is liable for any loss arising from events beyond its "
    "control. Any dispute will be decided by the court, in accordance with section 12(b).",
    "Adults of this species are dark brown above and pale yellow below, with a long tail and "
    "short, rounded wings. They live in dense forest, where they feed on insects, seeds and small "
    "fruit. The female lays three eggs, and the young leave after six weeks.",
    "La ciudad fue fundada en el siglo XVI por un grupo de familias que buscaban agua y tierras "
    "para sus animales. Hoy tiene más de dos millones de habitantes, y su economía depende del "
    "puerto, de la universidad y de los turistas que llegan cada verano.",
    "The episode was written by Karen Lowe and directed by James Ortiz, and first aired on "
    "television in October 1998. In the story, an agent investigates a murder and discovers a "
    "secret. Reviews were mixed, but the actor's performance won the series its first award.",
    "Shares fell 6% after the company warned that quarterly profits would miss forecasts. "
    "Analysts blamed rising interest rates, weak consumer demand and the cost of its debt. The "
    "chief executive announced plans to cut 2,500 jobs and to sell the insurance business.",
    "'Well, well,' cried the old man, laughing heartily, 'so you've come back to us, my boy! Sit "
    "down, do. Mother, fetch him something hot to drink, and a bit o' bread and cheese. There "
    "ain't a soul in the village but will be glad to see ye.'",
    "To install the server, download the package and run the setup script as root. By default it "
    "listens on port 8080 and writes errors to /var/log/app.log. If the connection fails, check "
    "your network settings, update the configuration file, and restart the database service.",
    "The highway begins at an intersection with Route 9 south of the county line and runs east "
    "through farmland for 12.5 miles. It then turns toward the city, passing a railway station "
    "and a state park. Construction of the bridge was completed between 1926 and 1931.",
    "What is truth, if no mind can be certain of it? Philosophers have argued that reason alone "
    "gives knowledge; others, that all our ideas come from experience. Yet faith in God, duty, "
    "justice and human freedom seem to rest on neither, and society cannot do without them.",
    "Heat the oil in a large pan, add the chopped onion and garlic, and cook gently for ten "
    "minutes. Stir in the rice, tomatoes and half a teaspoon of salt, then cover with chicken "
    "stock. Serve warm with lemon, butter, black pepper and a green salad.",
    "The ship displaced 18,000 tons and carried eight guns in armoured turrets, with a crew of "
    "740 officers and men. Launched in 1911, she served with the British fleet, was damaged by a "
    "German submarine, and was sunk by aircraft while escorting a convoy.",
    "She loved him; she could no longer hide it from herself. Tears filled her eyes, her lips "
    "trembled, and her heart beat so violently that she dared not answer. To marry another, for "
    "the sake of fortune, now appeared to her a kind of shame.",
    "Nous avons passé la nuit dans un petit hôtel près de la gare, mais il faisait trop froid "
    "pour dormir. Le lendemain, mon frère est parti sans rien dire à personne, et je ne l'ai "
    "revu que des années plus tard, chez une amie.",
    "The president's party lost its majority in the election, and parliament refused to pass the "
    "bill. Opposition leaders accused the government of corruption, while thousands of workers "
    "and students protested in the capital. The minister resigned, and police arrested several "
    "members of the committee.",
    "Light from a distant star is absorbed by hydrogen and other elements in its atmosphere, so "
    "the spectrum reveals its temperature, mass and chemical composition. Electrons gain energy "
    "in a magnetic field, and the radiation they emit can be measured from the Earth's surface.",
    "for (size_t i = 0; i < count; i++) { if (items[i] == NULL) return -1; total += "
    "items[i]->size; } SELECT name, COUNT(*) FROM users WHERE active = true GROUP BY name; <div "
    "class=\"header\"> const result = await fetch(url); public static void main(String[] args)",
    "I remember that we set out before sunrise, my companion and I, and walked all morning along "
    "the shore. We saw nothing but sand, rocks and grey sea. Towards noon, being very tired and "
    "hungry, I proposed that we should rest; but he would not hear of it.",
    "Born in Chicago to Irish immigrant parents, she studied art and literature at college before "
    "moving to New York. Her first novel, published in 1957, describes a poet's childhood. "
    "Scholars now regard her work as an important influence on modern American writing and "
    "culture.",
    "Players control one of five characters and explore an open world, fighting monsters and "
    "collecting weapons to unlock new levels. Development took four years, and the game's design, "
    "music and video sequences were created by a small studio. It sold over a million copies.",
    "The prince, having listened in silence, turned angrily to the count and demanded why the "
    "emperor had not been told. Nobody replied. Outside, soldiers were shouting, horses galloped "
    "past the windows, and a servant ran in, pale with terror, holding a letter.",
    "Meeting notes, Monday: agreed the budget and schedule for the next project. Action items: 1. "
    "email the customer about their order; 2. review the draft report; 3. ask the manager who "
    "needs access. Please let me know if you have questions before the deadline.",
    "The empire expanded across India, Persia and parts of China, and trade brought gold, silk "
    "and new religions to its people. Ancient sources differ about the causes of its decline. "
    "Most historians point to famine, rebellion and invasion during the reign of the last ruler.",
    "There are persons whose kindness is more to be dreaded than their dislike, and Mrs. Dunn was "
    "one of these. Whatever misfortune befell her neighbours, she had foreseen it, and never "
    "failed to tell them so, with an air of the greatest possible affection and regret.",
    "我们 今天 在 学校 开会， 讨论 了 明年 的 工作。 これは 新しい 本 です。 Он сказал, что это "
    "было "
    "очень давно, и никто не помнит. Questo libro racconta la storia di una donna che non voleva "
    "tornare. Het is niet ver. Não sei quando ele vai chegar.",
    "About 35 percent of the region's population is under eighteen, and average income remains "
    "among the lowest in Africa. Public health, education and housing have improved since 2010; "
    "however, climate change threatens agriculture, and international organisations provide much "
    "of the funding for local communities.",
    "\"Why didn't you tell me?\" he asked quietly. \"Because I thought you'd be angry.\" \"And "
    "where is the money now?\" \"Gone--every shilling! Oh, Tom, what shall we do?\" The doctor "
    "looked at them both, shook his head, and softly shut the door behind him.",
    "We train a neural network on labelled images and evaluate its accuracy against three "
    "existing methods. The algorithm uses less memory, runs efficiently on standard hardware, and "
    "scales to larger systems. Table 2 shows how each parameter affects performance on the test "
    "data.",
    "The building stands forty metres high and is faced with red brick, glass and steel. Its main "
    "hall, originally a theatre, was converted into a museum after a fire. Visitors enter through "
    "the garden, beneath a stone arch decorated with painted figures and flowers.",
    "Thus ended the affair, which, though trifling in itself, had consequences that none of us "
    "could then have imagined. I have since been told that the lawyer knew of the will from the "
    "beginning, and that Sir Henry's daughter had been living in London under another name.",
};
