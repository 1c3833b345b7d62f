const LONGEST_MENU = 100, MOST_CHOICES = 2000, MOST_LINES = 1500;
const byId = (id) => document.getElementById(id);
