from moorline.ports.main import main

main()
