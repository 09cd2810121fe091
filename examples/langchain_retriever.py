"""Engram as a LangChain retriever. It needs langchain-core.

python langchain_retriever.py "When does the ferry leave?"
"""

import sys

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

from engram import Memory


class EngramRetriever(BaseRetriever):
    memory: Memory
    k: int = 4
    space: str | None = None

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun
    ) -> list[Document]:
        return [
            Document(hit.text, metadata={**hit.metadata, "source": hit.id, "score": hit.score})
            for hit in self.memory.search(query, k=self.k, space=self.space)
        ]


if __name__ == "__main__":
    with Memory() as memory:
        for document in EngramRetriever(memory=memory).invoke(sys.argv[1]):
            print(f"{document.metadata['source']}: {document.page_content}")
