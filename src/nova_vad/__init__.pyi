from .api import Scorer as Scorer
from .api import embed as embed
from .api import encode_sentences as encode_sentences
from .api import gate_and_smooth as gate_and_smooth
from .embedding.loading import load_embeddings as load_embeddings
from .errors import NovaError as NovaError
from .evaluation.evaluate import evaluate as evaluate
from .events.findings import Event as Event
from .events.findings import Findings as Findings
from .pipeline.detect import detect as detect
from .pipeline.dismiss import dismiss as dismiss
from .results.compare import compare as compare
from .results.leaderboard import build_leaderboard as build_leaderboard
from .results.results import Results as Results
from .results.results import open_results as open_results
from .settings import Method as Method
from .store.entry import Entry as Entry

__version__: str
