"""Model builders, and the means to register your own. Start with iemlrn.py and esim.py."""

from keras_nli.models.baselines.att_lstm import AttLstmOptions, att_lstm
from keras_nli.models.baselines.btree_lstm import BtreeLstmOptions, btree_lstm
from keras_nli.models.baselines.cenn import CennOptions, cenn
from keras_nli.models.baselines.decomposable import DecomposableOptions, decomposable
from keras_nli.models.baselines.distance_attention import (
    DistanceAttentionOptions,
    distance_attention,
)
from keras_nli.models.baselines.gated_attention import GatedAttentionOptions, gated_attention
from keras_nli.models.baselines.gru import GruOptions, gru
from keras_nli.models.baselines.handcrafted import HandcraftedOptions, handcrafted
from keras_nli.models.baselines.inner_attention import InnerAttentionOptions, inner_attention
from keras_nli.models.baselines.lstm import LstmOptions, lstm
from keras_nli.models.baselines.lstmn import LstmnOptions, lstmn
from keras_nli.models.baselines.mlstm import MlstmOptions, mlstm
from keras_nli.models.baselines.mrnn import MrnnOptions, mrnn
from keras_nli.models.baselines.nic import NicOptions, nic
from keras_nli.models.baselines.nse import NseOptions, nse
from keras_nli.models.baselines.nti import NtiOptions, nti
from keras_nli.models.baselines.reread_lstm import RereadLstmOptions, reread_lstm
from keras_nli.models.baselines.spinn_pi import SpinnPiOptions, spinn_pi
from keras_nli.models.baselines.tree_cnn import TreeCnnOptions, tree_cnn
from keras_nli.models.classifier import ClassifierOptions, classifier
from keras_nli.models.cross_encoder import CrossEncoderOptions, cross_encoder
from keras_nli.models.esim import EsimOptions, esim
from keras_nli.models.esim_wordnet import EsimWordnetOptions, esim_wordnet
from keras_nli.models.grounded import GroundedOptions, grounded
from keras_nli.models.iemlrn import IemlrnOptions, iemlrn
from keras_nli.models.registry import Options, names, register
from keras_nli.models.task import Task
from keras_nli.models.tree_esim import TreeEsimOptions, tree_esim
from keras_nli.models.visual_entailment import VisualEntailmentOptions, visual_entailment

__all__ = [
    "AttLstmOptions",
    "BtreeLstmOptions",
    "CennOptions",
    "ClassifierOptions",
    "CrossEncoderOptions",
    "DecomposableOptions",
    "DistanceAttentionOptions",
    "EsimOptions",
    "EsimWordnetOptions",
    "GatedAttentionOptions",
    "GroundedOptions",
    "GruOptions",
    "HandcraftedOptions",
    "IemlrnOptions",
    "InnerAttentionOptions",
    "LstmOptions",
    "LstmnOptions",
    "MlstmOptions",
    "MrnnOptions",
    "NicOptions",
    "NseOptions",
    "NtiOptions",
    "Options",
    "RereadLstmOptions",
    "SpinnPiOptions",
    "Task",
    "TreeCnnOptions",
    "TreeEsimOptions",
    "VisualEntailmentOptions",
    "att_lstm",
    "btree_lstm",
    "cenn",
    "classifier",
    "cross_encoder",
    "decomposable",
    "distance_attention",
    "esim",
    "esim_wordnet",
    "gated_attention",
    "grounded",
    "gru",
    "handcrafted",
    "iemlrn",
    "inner_attention",
    "lstm",
    "lstmn",
    "mlstm",
    "mrnn",
    "names",
    "nic",
    "nse",
    "nti",
    "register",
    "reread_lstm",
    "spinn_pi",
    "tree_cnn",
    "tree_esim",
    "visual_entailment",
]
