"""`freerun-workbench --self-test`: the real window, driven through the main jobs."""
