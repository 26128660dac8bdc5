"""What could make a result wrong. Each check gives a Notice, whose code names it."""
