from coterie.cli import main

raise SystemExit(main())
