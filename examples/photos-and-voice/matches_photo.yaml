description: Is what the answer says true of the photo?
# A model this small cannot follow a rubric or write JSON, so it gets one short question.
prompt_file: matches_photo.txt
verdicts: {"yes": pass, "no": fail}
