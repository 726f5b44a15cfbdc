"""The morning briefing: what happened since an earlier run."""
