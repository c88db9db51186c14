"""The app: `streamlit run app.py`."""

from ssm_ui.shell import run_app

run_app()
