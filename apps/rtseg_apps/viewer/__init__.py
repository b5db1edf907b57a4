"""The Qt window behind `rtseg-view`."""
