"""The paper's terms and its six variants."""
