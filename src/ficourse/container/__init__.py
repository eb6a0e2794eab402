"""Install this ficourse, with the same packages, on another machine: a container, or Gradescope's."""
