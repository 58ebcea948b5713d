import json


def launch(launch, arguments):
    environment = launch.take_row() | {"TOY_HOOKS": json.dumps(launch.hooks())}
    return launch.follow(launch.start(arguments, environment))
