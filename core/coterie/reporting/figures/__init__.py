"""Static images of the dashboard's Plotly dictionaries, drawn by Matplotlib and so without a browser."""
