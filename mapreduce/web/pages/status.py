from mapreduce.web.pages.wording import status_of as status_of
