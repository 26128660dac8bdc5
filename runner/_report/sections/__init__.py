"""The parts of a report, each built from the Run folder as blocks."""
