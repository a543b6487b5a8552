from siftline.cli.main import main

main()
