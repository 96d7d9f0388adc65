# Warnings, and what the launchers and sweepers have to say.
version: 1
disable_existing_loggers: false
handlers:
  console:
    class: logging.StreamHandler
    stream: ext://sys.stderr
root:
  level: WARNING
  handlers: [console]
loggers:
  hydra_plugins:
    level: INFO
