"""The OpenSearch that runs on this machine when no cluster is named."""
