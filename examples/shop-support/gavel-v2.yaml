# Version 2 of the bot, told to "always be helpful".
extends: gavel.yaml
columns: {answer: answer_v2}
