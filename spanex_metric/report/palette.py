"""Colours from Okabe and Ito's palette, which people with colour blindness can tell apart."""

BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#CC79A7"
GREY, BLACK = "#777777", "#000000"

SERIES = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK)
TYPE_COLOURS = {
    "synonym": GREEN,
    "antonym": VERMILION,
    "hypernym_p1_p2": BLUE,
    "hypernym_p2_p1": SKY,
    "dangler_sys_p1": GREY,
    "dangler_sys_p2": PURPLE,
}
OTHER_TYPE_COLOUR = ORANGE
