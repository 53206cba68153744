"""The back end that states each primitive in torch's own operations, for tensors that no kernel of ours may read."""
