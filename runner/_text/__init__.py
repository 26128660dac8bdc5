"""The answer and the Notices as sentences, for the terminal, the report and MLflow."""
