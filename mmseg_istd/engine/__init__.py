"""Hooks and other parts of a run. Importing them registers them with MMSeg."""

from mmseg_istd.engine.checkpoint_hook import SafeCheckpointHook
from mmseg_istd.engine.cpu_amp import CPUAmpOptimWrapper
from mmseg_istd.engine.distributed import BroadcastBuffersHook
from mmseg_istd.engine.finite_loss_hook import FiniteLossHook
from mmseg_istd.engine.frozen_norm_hook import FrozenNormHook
from mmseg_istd.engine.last_phase_hook import LastPhaseHook
from mmseg_istd.engine.mining_hook import FalseAlarmMiningHook
from mmseg_istd.engine.output_hook import ISTDOutputHook
from mmseg_istd.engine.soap import SOAP

__all__ = [
    "SOAP",
    "BroadcastBuffersHook",
    "CPUAmpOptimWrapper",
    "FalseAlarmMiningHook",
    "FiniteLossHook",
    "FrozenNormHook",
    "ISTDOutputHook",
    "LastPhaseHook",
    "SafeCheckpointHook",
]
