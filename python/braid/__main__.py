from braid._launcher import main

main()
