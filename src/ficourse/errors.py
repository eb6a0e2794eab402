class CourseError(ValueError):
    """Something that the instructor can put right. The message names the cause and the next step."""
