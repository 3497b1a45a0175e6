"""The paper's research questions, answered from this site's labels and studies."""
