"""Streamlit widgets and cached accessors that pages share."""
