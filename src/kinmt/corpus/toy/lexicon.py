"""The meanings of the toy family, named by their English words. All of these inflect regularly."""

NOUNS = {
    "person": "farmer teacher girl boy doctor baker king queen sailor painter singer driver miller hunter "
    "student neighbour friend soldier poet nurse weaver shepherd merchant judge guest pilot dancer tailor",
    "animal": "dog cat horse bird cow goat rabbit bear duck lion pig frog owl eagle donkey beaver crow stork",
    "food": "apple cake egg carrot pear plum onion bean nut lemon pie melon mushroom cucumber biscuit grape",
    "thing": "book table chair boat basket lamp letter door window coat hat wheel bottle spoon clock rope "
    "ladder drum map mirror blanket hammer kettle wagon bell candle shoe key",
    "place": "garden house village forest river market school field bridge tower kitchen castle mill lake "
    "barn meadow harbour valley street island",
}

# By the kind of object that they take.
VERBS = {
    "person": "help call greet visit follow thank answer trust warn invite admire",
    "animal": "chase hunt like fear train guard love",
    "food": "cook want taste boil peel slice serve",
    "thing": "open clean paint need pull lift repair borrow move cover",
    "place": "enter explore remember describe avoid",
    None: "walk wait jump work play rest shout laugh dance listen arrive smile",
}

ADJECTIVES = {
    "person": "old young tall kind tired happy clever brave poor angry",
    "animal": "small big black white wild hungry young lazy",
    "food": "sweet red fresh big bitter ripe warm",
    "thing": "new old small heavy green broken blue wooden round",
    "place": "quiet big old dark empty narrow distant",
}

NAMES = "Anna Peter Maria Tom Lena Jacob Nora Simon Clara Martin Hanna Paul"
ADVERBS = "often today slowly again gladly quickly outside quietly"
PREPOSITIONS = "in near behind beside"
CONJUNCTIONS = "and but because while although"
