"""The back end that states each primitive in torch's own operations, for tensors that no kernel of ours may read.

Draws and cached tables are computed with the trace suspended (`core/interception.py`), and a draw in a trace raises.
Dynamo and `torch.fx` cannot follow the engine's Python, so each gets a whole call as one node. For Dynamo the node's
arguments spell out the steps' attributes, so that it compiles again when one changes. torch's later stages trace the
node into plain operations.
"""
