"""Set-up and maintenance scripts. No part of the installed package."""
