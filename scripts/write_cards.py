"""Write model_cards/ from the recipe table."""

from pathlib import Path

from spanex_common.writing import replace_output, updating
from training.cards import recipe_card
from training.recipes import RECIPES, short_name

FOLDER = Path(__file__).parents[1] / "model_cards"


def recipe_cards() -> dict[str, bytes]:
    return {f"{short_name(backbone)}.md": recipe_card(backbone).encode() for backbone in RECIPES}


if __name__ == "__main__":
    with updating(FOLDER):
        replace_output(FOLDER, recipe_cards(), ())  # Git keeps the earlier ones.
