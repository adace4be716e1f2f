from nova_vad.cli import main

main()
