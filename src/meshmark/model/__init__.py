"""Using a trained model. `training` makes one."""
