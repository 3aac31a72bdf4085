"""BM25 over the wiki pages, with tantivy: first the closest pages, and then the closest of their sentences."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tantivy import Document, Filter, Index, IndexWriter, Occur, Query, SchemaBuilder, TextAnalyzerBuilder, Tokenizer

from spanex_dataset.formats.fever import page_title, with_source, without_codes
from spanex_dataset.wiki.pages import Page

VERSION = 1  # Raise it with any change to what is indexed, so that stored indexes are built again.
PAGES_SEARCHED = 10

_HITS_COMPARED = 50  # So that ties are settled by the order of the dump, and not by that of tantivy's segments.
_WRITER_BYTES = 100_000_000

_ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(40))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stopword("english"))
    .filter(Filter.stemmer("english"))
    .build()
)


def write_index(folder: Path, pages: Iterable[Page]) -> Counter[str]:
    """Returns what was passed over."""
    passed_over: Counter[str] = Counter()
    with _writing(folder / "pages") as page_writer, _writing(folder / "sentences") as sentence_writer:
        for position, page in enumerate(pages):
            title = page_title(page.name)
            sentences = {number: text for number, text in page.sentences(passed_over).items() if text}
            if not sentences:
                passed_over["empty pages"] += 1
                continue
            page_writer.add_document(_document(position, 0, " ".join([title, *sentences.values()])))
            for number, sentence in sentences.items():
                document = _document(position, number, f"{title} {sentence}")
                document.add_bytes("evidence", with_source(page.name, sentence).encode())
                sentence_writer.add_document(document)
    return passed_over


class Search:
    def __init__(self, folder: Path) -> None:
        self._pages = Index.open(str(folder / "pages"))
        self._sentences = Index.open(str(folder / "sentences"))

    def closest(self, claim: str, count: int = 1) -> list[str]:
        """The best sentences, each with its source. There is none if no page has a word of the claim."""
        words = list(dict.fromkeys(_ANALYZER.analyze(_searchable(claim))))
        pages = _best(self._pages, _any_of(self._pages, "words", words), PAGES_SEARCHED)
        on_those_pages = _any_of(self._sentences, "page", [page["page"][0] for page in pages])
        query = Query.boolean_query(
            [
                (Occur.Must, Query.const_score_query(on_those_pages, 0.0)),
                (Occur.Must, _any_of(self._sentences, "words", words)),
            ]
        )
        return [found["evidence"][0].decode() for found in _best(self._sentences, query, count)]


@contextmanager
def _writing(folder: Path) -> Iterator[IndexWriter]:
    schema = SchemaBuilder()
    schema.add_integer_field("page", stored=True, indexed=True)
    schema.add_integer_field("number", stored=True)
    schema.add_text_field("words", tokenizer_name="english", index_option="freq")
    schema.add_bytes_field("evidence", stored=True)
    folder.mkdir(parents=True)
    index = Index(schema.build(), str(folder))
    index.register_tokenizer("english", _ANALYZER)
    writer = index.writer(_WRITER_BYTES, num_threads=1)
    try:
        yield writer
        writer.commit()
    finally:
        writer.wait_merging_threads()  # Or they would write on in a folder that is being removed.


def _document(page: int, number: int, text: str) -> Document:
    document = Document()
    document.add_integer("page", page)
    document.add_integer("number", number)
    document.add_text("words", _searchable(text))
    return document


def _searchable(text: str) -> str:
    return unicodedata.normalize("NFC", without_codes(text))


def _any_of(index: Index, field: str, terms: Iterable[str | int]) -> Query:
    """Made of single terms, so that no text is ever parsed as a query."""
    schema = index.schema
    return Query.boolean_query([(Occur.Should, Query.term_query(schema, field, term, "freq")) for term in terms])


def _best(index: Index, query: Query, count: int) -> list[Document]:
    searcher = index.searcher()
    ranked = []
    for score, address in searcher.search(query, _HITS_COMPARED, count=False).hits:
        document = searcher.doc(address)
        ranked.append((-round(score, 4), document["page"], document["number"], document))
    ranked.sort(key=lambda hit: hit[:3])
    return [document for *_, document in ranked[:count]]
