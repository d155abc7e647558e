"""What people see in a browser: the HTML report and the web page."""
