"""How to cite the paper."""

CITATION = """\
@inproceedings{ray-choudhury-etal-2023-explaining,
    title = "Explaining Interactions Between Text Spans",
    author = "Ray Choudhury, Sagnik and Atanasova, Pepa and Augenstein, Isabelle",
    booktitle = "Proceedings of the 2023 Conference on Empirical Methods in Natural Language Processing",
    year = "2023",
    publisher = "Association for Computational Linguistics",
}"""
