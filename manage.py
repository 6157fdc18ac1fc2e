#!/usr/bin/env python
from rankproj.cli import main

if __name__ == "__main__":
    main()
