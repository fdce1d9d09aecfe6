"""Keras layers for natural language inference. All respect masks and can be saved."""

from keras_nli.layers import sentence_pooling, starting_answer  # noqa: F401 (private, and registered for loading)
from keras_nli.layers.attentive_pooling import AttentivePooling
from keras_nli.layers.baselines.additive_cell import AdditiveCell
from keras_nli.layers.baselines.bottom_up import BottomUp
from keras_nli.layers.baselines.context_gate import ContextGate
from keras_nli.layers.baselines.distance_attention import DistanceAttention
from keras_nli.layers.baselines.feature_attention import FeatureAttention
from keras_nli.layers.baselines.gated_attention import GatedAttention
from keras_nli.layers.baselines.hashed_features import HashedFeatures
from keras_nli.layers.baselines.intra_attention import IntraAttention
from keras_nli.layers.baselines.last_and_earlier import LastAndEarlier
from keras_nli.layers.baselines.match_lstm import MatchLSTM
from keras_nli.layers.baselines.memory_lstm import MemoryLSTM
from keras_nli.layers.baselines.node_attention import NodeAttention
from keras_nli.layers.baselines.operator_mixture import OperatorMixture
from keras_nli.layers.baselines.overlap_features import OverlapFeatures
from keras_nli.layers.baselines.reread_lstm import RereadLSTM
from keras_nli.layers.baselines.semantic_encoder import SemanticEncoder
from keras_nli.layers.baselines.stack_encoder import StackEncoder
from keras_nli.layers.baselines.tree_convolution import TreeConvolution
from keras_nli.layers.baselines.tree_indexer import TreeIndexer
from keras_nli.layers.baselines.word_by_word_attention import WordByWordAttention
from keras_nli.layers.block_orthogonal import BlockOrthogonal
from keras_nli.layers.character_encoder import CharacterEncoder
from keras_nli.layers.co_attention import CoAttention
from keras_nli.layers.fuse_gate import FuseGate
from keras_nli.layers.heuristic_match import HeuristicMatch
from keras_nli.layers.image_enhanced_unit import ImageEnhancedUnit
from keras_nli.layers.knowledge_inference import KnowledgeInference
from keras_nli.layers.local_inference import LocalInference
from keras_nli.layers.masked_pooling import MaskedPooling
from keras_nli.layers.multi_level_encoder import MultiLevelEncoder
from keras_nli.layers.norm_penalty import NormPenalty
from keras_nli.layers.recurrent_encoder import RecurrentEncoder
from keras_nli.layers.region_normalization import RegionNormalization
from keras_nli.layers.soft_alignment import SoftAlignment
from keras_nli.layers.token_features import TokenFeatures
from keras_nli.layers.transformer import Transformer

# These are private, but must be registered with Keras for saved models to load.
from keras_nli.layers.transformers import bart, deberta, modernbert, siglip  # noqa: F401
from keras_nli.layers.tree_lstm import TreeLSTM
from keras_nli.layers.word_embedding import WordEmbedding
from keras_nli.layers.word_region_match import WordRegionMatch
from keras_nli.layers.word_relations import WordRelations

__all__ = [
    "AdditiveCell",
    "AttentivePooling",
    "BlockOrthogonal",
    "BottomUp",
    "CharacterEncoder",
    "CoAttention",
    "ContextGate",
    "DistanceAttention",
    "FeatureAttention",
    "FuseGate",
    "GatedAttention",
    "HashedFeatures",
    "HeuristicMatch",
    "ImageEnhancedUnit",
    "IntraAttention",
    "KnowledgeInference",
    "LastAndEarlier",
    "LocalInference",
    "MaskedPooling",
    "MatchLSTM",
    "MemoryLSTM",
    "MultiLevelEncoder",
    "NodeAttention",
    "NormPenalty",
    "OperatorMixture",
    "OverlapFeatures",
    "RecurrentEncoder",
    "RegionNormalization",
    "RereadLSTM",
    "SemanticEncoder",
    "SoftAlignment",
    "StackEncoder",
    "TokenFeatures",
    "Transformer",
    "TreeConvolution",
    "TreeIndexer",
    "TreeLSTM",
    "WordByWordAttention",
    "WordEmbedding",
    "WordRegionMatch",
    "WordRelations",
]
