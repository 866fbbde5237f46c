"""The viewer behind `landfall view`. It needs the extra `landfall[view]`."""
