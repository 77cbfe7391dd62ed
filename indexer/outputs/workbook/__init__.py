"""The labelled table for people: their own workbook, with our columns and a summary added."""
