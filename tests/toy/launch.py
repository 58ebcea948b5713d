import json


def launch(launch, arguments):
    row = launch.take_row()
    return row.follow(launch.start(arguments, row.environment | {"TOY_HOOKS": json.dumps(launch.hooks())}))
