"""What a fit returns: models that simulate and describe themselves."""
